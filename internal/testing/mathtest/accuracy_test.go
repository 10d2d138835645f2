package mathtest

import (
	"flag"
	"io"
	"testing"
)

var samples = flag.Int("samples", 1<<16, "random arguments for each function in TestAccuracy")

func TestAccuracy(t *testing.T) {
	j := buildJudge(t)
	t.Run("float32", func(t *testing.T) { testAccuracy[float32](t, j) })
	t.Run("float64", func(t *testing.T) { testAccuracy[float64](t, j) })
}

func testAccuracy[F Float](t *testing.T, j judge) {
	const batch = 1 << 16
	for _, f := range Functions[F]() {
		t.Run(f.Name, func(t *testing.T) {
			var count uint64
			v := hear(t, j, f, "sample", func(w io.Writer) {
				for done := 0; done < *samples; done += batch {
					x, y := f.Sample(uint64(done), min(batch, *samples-done))
					writeSample(t, w, x, y, f.Apply(x, y))
					count += uint64(len(x))
				}
			})
			v.check(t, count)
		})
	}
}
