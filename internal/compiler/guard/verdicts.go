package guard

import "slices"

// maxVerdicts is how many launches a guard remembers before it starts afresh.
const maxVerdicts = 1024

// verdicts remembers what a guard has said of earlier launches, by their inputs.
// A large guard takes several times as long as a launch. Once full, it allocates nothing.
type verdicts struct {
	byHash map[uint64]verdict
	inputs []int64 // of all the launches, end to end
}

type verdict struct {
	start   int // of its inputs
	failure string
}

func hashOf(inputs []stridedRange) (h uint64) {
	for _, in := range inputs {
		h = (h ^ h>>32 ^ uint64(in.Lo)) * 0x9e3779b97f4a7c15
	}
	return h
}

func (v *verdicts) lookUp(inputs []stridedRange) (failure string, ok bool) {
	old, ok := v.byHash[hashOf(inputs)]
	same := func(in stridedRange, n int64) bool { return in.Lo == n }
	return old.failure, ok && slices.EqualFunc(inputs, v.inputs[old.start:][:len(inputs)], same)
}

func (v *verdicts) add(inputs []stridedRange, failure string) {
	if v.byHash == nil {
		v.byHash = map[uint64]verdict{}
	}
	if len(v.inputs) >= maxVerdicts*len(inputs) {
		clear(v.byHash)
		v.inputs = v.inputs[:0]
	}
	v.byHash[hashOf(inputs)] = verdict{len(v.inputs), failure}
	for _, in := range inputs {
		v.inputs = append(v.inputs, in.Lo)
	}
}
