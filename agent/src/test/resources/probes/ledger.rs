// Calls each function of `books` 3 times, and `double` 3 times with each of two types.
mod books {
    pub struct Account(pub i64);

    pub trait Audit {
        fn check(&self) -> bool;
    }

    impl Account {
        #[inline(never)]
        pub fn credit(&mut self, amount: i64) {
            self.0 += amount;
        }
    }

    impl Audit for Account {
        #[inline(never)]
        fn check(&self) -> bool {
            self.0 >= 0
        }
    }

    #[inline(never)]
    pub fn double<T: std::ops::Add<Output = T> + Copy>(value: T) -> T {
        value + value
    }
}

fn main() {
    use books::Audit;
    let mut account = books::Account(0);
    for round in 0..3 {
        account.credit(books::double(round) + books::double(1u8) as i64);
        assert!(account.check());
    }
}
