package main

import "math"

// A target gives the value that a polynomial should have at x, and the weight
// that turns an error there into a relative error of the final result.
type target func(x number) (value, weight number)

// A shape is the interval and the length of a polynomial for one float type.
type shape struct {
	from, to float64
	terms    int
}

type sample struct{ x, value, weight number }

// nodes is the number of points that a polynomial is fitted to.
const nodes = 128

// fit returns the coefficients, lowest first and each with the given count of
// significant bits, and the greatest weighted error at the nodes.
//
// It solves a weighted least-squares problem at the Chebyshev nodes, which
// comes close to the minimax polynomial without iterating. Back substitution
// rounds each coefficient as it is found, lowest first, so that the higher
// ones make up for the rounding.
func fit(f target, s shape, bits uint) (coefficients []number, worst float64) {
	samples := make([]sample, nodes)
	middle, radius := num(s.from).add(num(s.to)).quo(two), num(s.to).sub(num(s.from)).quo(two)
	for i := range samples {
		x := middle.add(radius.mul(cos(pi.mul(num(float64(2*i + 1))).quo(num(2 * nodes)))))
		value, weight := f(x)
		samples[i] = sample{x, value, weight}
	}

	matrix, right := normalEquations(samples, s.terms)
	for k := s.terms - 1; k > 0; k-- {
		for i := range k {
			factor := matrix[i][k].quo(matrix[k][k])
			for j := range k {
				matrix[i][j] = matrix[i][j].sub(factor.mul(matrix[k][j]))
			}
			right[i] = right[i].sub(factor.mul(right[k]))
		}
	}
	for k, rest := range right {
		for j, c := range coefficients {
			rest = rest.sub(matrix[k][j].mul(c))
		}
		coefficients = append(coefficients, rest.quo(matrix[k][k]).rounded(bits))
	}

	for _, p := range samples {
		y := num(0)
		for k := s.terms - 1; k >= 0; k-- {
			y = y.mul(p.x).add(coefficients[k])
		}
		worst = max(worst, math.Abs(y.sub(p.value).mul(p.weight).float()))
	}
	return coefficients, worst
}

func normalEquations(samples []sample, terms int) (matrix [][]number, right []number) {
	moments, right := zeros(2*terms-1), zeros(terms)
	for _, p := range samples {
		power := p.weight.square()
		for k := range moments {
			moments[k] = moments[k].add(power)
			if k < terms {
				right[k] = right[k].add(power.mul(p.value))
			}
			power = power.mul(p.x)
		}
	}
	for k := range terms {
		matrix = append(matrix, append([]number(nil), moments[k:k+terms]...))
	}
	return matrix, right
}

func zeros(n int) []number {
	z := make([]number, n)
	for i := range z {
		z[i] = num(0)
	}
	return z
}
