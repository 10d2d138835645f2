package mathtest

import (
	"encoding/binary"
	"hash/fnv"
	"testing"
)

// recorded holds digests of the results that every release must give: for the
// sample of TestRecordedResults in each type, and for all float32 arguments.
var recorded = map[string]struct{ sample32, sample64, sweep uint64 }{
	"kmath.Exp":   {0x36a0485b940f57c9, 0x9a39820babb61e56, 0xe30aa78700330bd5},
	"kmath.Exp2":  {0x14218fd116585f34, 0x27e03bfbf775d9e1, 0x153bd5b851b65c51},
	"kmath.Expm1": {0x696918ad9aad20b8, 0x2f1bbd4229ecb1f3, 0xe1a6b310e8a3816a},
	"kmath.Log":   {0xa80b3adb6c324b85, 0x890e1a9f4f518090, 0x579e4179f44c19e7},
	"kmath.Log2":  {0xe7f15f2b0e8a3bfc, 0x0b3498912ffafd49, 0xe1d1b59cce4d88a7},
	"kmath.Log10": {0x56a3d71c9f09023f, 0x7f25b5074d7b85dd, 0x53812bb85e319346},
	"kmath.Log1p": {0xa1b65cc89751ee8f, 0x4212a0382b3088d9, 0x5dd3f16105c0de91},
	"kmath.Sin":   {0xa19c8ac8c2dadc86, 0xe1dc85efd260d2d0, 0xec453d5d7724d2d6},
	"kmath.Cos":   {0xd3ca058dd6a0d948, 0xdfec450109437b98, 0x887a3ff1c4fbcf6e},
	"kmath.Tan":   {0x8624fb32eda06bef, 0x10947cbdf79687a7, 0x5a46a113d8085796},
	"kmath.Asin":  {0xb47f4250b67e0dea, 0xdf831dd33d1c041b, 0xd852f9cc05886e04},
	"kmath.Acos":  {0x969a2eb32eaf6621, 0xd21e9256eaec3751, 0x0a707239a8574c1b},
	"kmath.Atan":  {0x989e0667ca2b30cb, 0xdd199318e94500f9, 0x07b2aa45882d168e},
	"kmath.Sinh":  {0x00492bfe53e7a250, 0xe77338a3d726087e, 0x5b1710fe6a83f90e},
	"kmath.Cosh":  {0x1818725e819c016c, 0xbc36c3d825b118e2, 0x5046d52707a162c8},
	"kmath.Tanh":  {0x5178012acb15da10, 0x485a3d75d8a6921c, 0x7c9130bde43ccf42},
	"kmath.Erf":   {0x689102c3181dff35, 0xf53fd9dfbf5a1206, 0xe1de45a2e61b399e},
	"kmath.Erfc":  {0x114ea1e2d05ba1b8, 0x6aec29dbf068fa19, 0xa79887f1c0220e37},
	"kmath.Cbrt":  {0x4b391473a3fe50f1, 0x29006ddb9cf122e2, 0xfd09c8f9b0bb3530},
	"kmath.Pow":   {0x46deb4c6adf5a318, 0x60fdff05c6d7698c, 0},
	"kmath.Atan2": {0x634555b9d951d000, 0xe7a0b4d40ba41aa6, 0},
	"kmath.Hypot": {0xc93351dc30ccd3fc, 0xbda5a43dee7e439f, 0},
	"kmath.Mod":   {0xf85117b2b24048c5, 0x5319a581ac7cf45c, 0},
	"crmath.Exp":  {0x47b8e8349dd8c618, 0, 0x9dc88ccfaacab64b},
	"crmath.Exp2": {0x70450fe5d8e7225c, 0, 0x52b3db7e1bb0c4ea},
	"crmath.Log":  {0x7f3626d22654259c, 0, 0x21fdb9d3fcc63f26},
	"crmath.Log2": {0x77dd1d8c709c1c99, 0, 0xc05b289693aba154},
	"crmath.Sin":  {0x5d6c92e369a5384c, 0, 0x6e638582b9818406},
	"crmath.Cos":  {0x1bb447214bbaec19, 0, 0xbcfe2c089c4d355e},
	"crmath.Tanh": {0xad71e798df360770, 0, 0x6baf51e4e522e2e8},
}

// TestRecordedResults holds ordinary Go to the same bits on every machine. The
// conformance suite holds devices to ordinary Go.
func TestRecordedResults(t *testing.T) {
	for _, f := range Functions[float32]() {
		t.Run("float32/"+f.Name, func(t *testing.T) { checkDigest(t, sampleDigest(t, f), recorded[f.Name].sample32) })
	}
	for _, f := range Functions[float64]() {
		t.Run("float64/"+f.Name, func(t *testing.T) { checkDigest(t, sampleDigest(t, f), recorded[f.Name].sample64) })
	}
}

func sampleDigest[F Float](t *testing.T, f Function[F]) uint64 {
	h := fnv.New64a()
	must(t, binary.Write(h, binary.LittleEndian, f.Apply(f.Sample(0, 1<<16))))
	return h.Sum64()
}

func checkDigest(t *testing.T, got, want uint64) {
	t.Helper()
	if got != want {
		t.Errorf("digest %#016x, want %#016x", got, want)
	}
}
