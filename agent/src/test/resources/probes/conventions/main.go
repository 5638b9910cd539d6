// Calls functions under both of Go's conventions.
package main

// In add_amd64.s, so it takes its arguments on the stack.
func add(small int8, middle int32, large int64) int64

//go:noinline
func greet(name string, weight float64, n int) {}

//go:noinline
func crowd(a, b, c, d, e, f, g, h int, name string, last int, spilt int16) {}

func main() {
	words := []byte("gophers all")
	greet(string(words[:6]), 1.5, -4)
	greet("", 0, 5)
	crowd(1, 2, 3, 4, 5, 6, 7, 8, "stacked", 9, -10)
	add(-1, 2, 3)
}
