package library

import "github.com/lockstep-go/lockstep/kernel"

// Base is a constant that sizes an array of the importer's.
const Base = 3

// Digits is a table for the importer to read.
var Digits = [Base]int{7, 8, 9}

var weights = [Base]int{1, 10, 100}

// A Tally keeps a weighted sum.
type Tally[T ~int | ~int8] struct{ sum T }

// Add adds x with the weight that x chooses.
func (t *Tally[T]) Add(x int) { t.sum = T(mix(int(t.sum), weights[x%Base])) }

// Sum returns the sum.
func (t Tally[T]) Sum() T { return t.sum }

func mix(a, b int) int { return 2*a + b }

// AtPlace returns f of the thread's position.
func AtPlace(t kernel.Thread, f func(int) int) int { return f(t.X()) }
