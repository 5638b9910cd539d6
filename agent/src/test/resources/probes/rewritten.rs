// Optimised, `second` loses its first argument and `measure` its string's pointer. The others keep theirs.
fn opaque<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn second(_unused: i64, used: i64) -> i64 {
    opaque(used) + 1
}

#[inline(never)]
fn measure(text: &str) -> usize {
    opaque(text.len()) + 2
}

#[inline(never)]
fn greet(name: &str, times: i32) -> usize {
    opaque(name).len() + opaque(times) as usize
}

#[inline(never)]
fn relay(name: &str, times: i32) -> usize {
    greet(name, times) + 3
}

fn main() {
    opaque(second(opaque(111), opaque(222)));
    opaque(measure(opaque("four")));
    opaque(relay(opaque("crab"), opaque(4)));
}
