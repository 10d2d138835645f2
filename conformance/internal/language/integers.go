package language

var integerCases = feature("integers",
	integerPairCase[int8](), integerPairCase[int16](), integerPairCase[int32](), integerPairCase[int64](),
	integerPairCase[uint8](), integerPairCase[uint16](), integerPairCase[uint32](), integerPairCase[uint64](),
	integerPairCase[int](), integerPairCase[uint](), integerPairCase[uintptr](),
	integerConstantCase[int8](), integerConstantCase[int16](), integerConstantCase[int32](), integerConstantCase[int64](),
	integerConstantCase[uint8](), integerConstantCase[uint16](), integerConstantCase[uint32](), integerConstantCase[uint64](),
	entry{"mixedShifts", func(t trial) {
		in := integerEdges[int64]()
		t.twin("mixedShifts", mixedShifts, grid(len(in)), given(in), zeros[shiftCounts](len(in)*len(in)))
	}},
	entry{"smallQuotients", func(t trial) {
		const most = 1<<19 - 1
		var in [][2]int32
		for _, y := range append(tabulate(2000, func(i int) int32 { return int32(i + 1) }), most/2, most, most+1, 1<<24+1, 1<<31-1) {
			last := most / y * y // the errors are greatest here
			in = append(in, [][2]int32{{last, y}, {last - 1, y}, {-last, y}, {last - 1, -y}, {-most - 1, -y}, {y, y}}...)
		}
		t.twin("smallQuotients", smallQuotients, grid(len(in)), given(in), zeros[[4]int32](len(in)))
	}},
	varied("assignOperators", assignOperators),
	varied("wideArithmetic", wideArithmetic),
)

func integerPairCase[T integer]() entry {
	return generic[T]("integerPairs", func(t trial, name string) {
		in := integerEdges[T]()
		t.twin(name, integerPairs[T], grid(len(in)), given(in), zeros[integerPair](len(in)*len(in)))
	})
}

func integerConstantCase[T integer]() entry {
	return generic[T]("integerConstants", func(t trial, name string) {
		in := append(integerEdges[T](), noisy[T](256)...)
		t.twin(name, integerConstants[T], grid(len(in)), given(in), zeros[integerConstant[T]](len(in)))
	})
}
