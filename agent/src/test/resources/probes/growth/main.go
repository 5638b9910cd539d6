// Calls each function 5 times, every time on a new goroutine, whose stack is too small for most of them.
package main

// sum is in sum_amd64.s. Calls through a function value pass a wrapper that changes the ABI.
func sum(a, b int) int

var indirect = sum

//go:noinline
func huge(n int) int {
	var pad [4000]int
	pad[n] = n
	return pad[n/2]
}

//go:noinline
func medium(n int) int {
	var pad [400]int
	pad[n] = n
	return pad[n/2]
}

// Nests 201 calls, which outgrow the stack a few bytes at a time.
//
//go:noinline
func nest(n int) int {
	if n == 0 {
		return 0
	}
	return nest(n-1) + 1
}

//go:noinline
func same[T any](value T) T { return value }

var sameText = same[string]

//go:noinline
func cold(n int) int { return n }

func main() {
	done := make(chan int)
	for i := 0; i < 5; i++ {
		for _, call := range []func(int) int{
			huge,
			medium,
			cold,
			func(int) int { return nest(200) },
			func(n int) int { return sum(n, 1) + indirect(n, 2) },
			func(n int) int { return same(n) + len(sameText("x")) },
		} {
			go func(call func(int) int, n int) { done <- call(n) }(call, i)
			<-done
		}
	}
}
