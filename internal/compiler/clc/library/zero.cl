// A zero that the compiler cannot see: no grid is wide enough to set this bit.
// LLVM 15 and its kin turn x < 0 ? -0.0f : x into x <= 0 ? -0.0f : x.
#define ZERO as_float((uint)(args.word[0] >> 63))
