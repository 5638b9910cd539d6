// Calls a function and a method, whose arguments travel by Go's own convention.
package main

type counter struct{ total int }

//go:noinline
func (c *counter) Add(n int) { c.total += n }

//go:noinline
func work(a, b, c int) int { return a + b + c }

func main() {
	c := &counter{}
	c.Add(work(11, 22, 33))
	println(c.total)
}
