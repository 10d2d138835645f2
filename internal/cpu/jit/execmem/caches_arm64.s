//go:build unix

#include "textflag.h"

#define ISH $11 // the domain of all cores

// func cacheType() uint64
TEXT ·cacheType(SB), NOSPLIT, $0-8
	MRS  CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func syncLines(mem []byte, dataLine, codeLine int)
TEXT ·syncLines(SB), NOSPLIT, $0-40
	MOVD mem_base+0(FP), R1
	MOVD mem_len+8(FP), R2
	MOVD dataLine+24(FP), R3
	MOVD codeLine+32(FP), R4
	ADD  R1, R2
	MOVD R1, R0

clean:
	DC   CVAU, R0
	ADD  R3, R0
	CMP  R2, R0
	BLO  clean
	DSB  ISH
	MOVD R1, R0

invalidate:
	WORD $0xd50b7520 // IC IVAU, R0, which the assembler lacks
	ADD  R4, R0

	// Some of Apple's processors need a barrier between runs of invalidations.
	// Its sys_icache_invalidate has one after every 20 lines, and this after 16.
	TST  $(16*64-1), R0
	BNE  next
	DSB  ISH

next:
	CMP  R2, R0
	BLO  invalidate
	DSB  ISH
	RET
