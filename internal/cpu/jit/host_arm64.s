// func enter(f *frame.Header, fuel int64) uintptr
//
// Generated code keeps its frame in R26 and its fuel in R25. It may change all
// vectors, and the registers up to R26 but R18.
TEXT ·enter(SB), 0, $8-24
	MRS  FPCR, R0
	MOVD R0, found-8(SP)
	CBZ  R0, call // fpmode.Default
	MSR  ZR, FPCR

call:
	MOVD f+0(FP), R26
	MOVD fuel+8(FP), R25
	MOVD (R26), R0 // Resume

	// Another core may have written the code, where older code once was.
	// Only this core can discard what it has fetched ahead.
	ISB  $15
	CALL (R0)
	MOVD R26, ret+16(FP)

	MOVD found-8(SP), R0
	CBZ  R0, done
	MSR  R0, FPCR

done:
	RET
