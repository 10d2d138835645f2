package helper

var Primes = []int{2, 3, 5}
