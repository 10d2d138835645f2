// func enter(f *frame.Header, fuel int64) uintptr
//
// Generated code takes its frame in BP and its fuel in R15, and may change
// every register but SP. Having a stack frame makes the assembler save BP.
TEXT ·enter(SB), 0, $8-24
	MOVQ f+0(FP), BP
	MOVQ fuel+8(FP), R15
	CALL (BP) // Resume
	MOVQ AX, ret+16(FP)
	RET
