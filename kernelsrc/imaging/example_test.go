package imaging_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Two pictures meet in the first column of a panorama, which the second
// reaches by wrapping around.
func Example() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	pano := must(imaging.NewImage[imaging.RGBA](s, 4, 1))
	for left, grey := range map[int]uint8{0: 100, 3: 130} {
		picture := &image.Gray{Pix: []uint8{grey, grey}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
		check(imaging.ExposureDiffRGB(s, pano, must(imaging.Upload(s, picture)), image.Pt(left, 0)))
	}
	check(imaging.DisregardNoDiffArea(s, pano))

	view := must(imaging.Download(context.Background(), s, pano))
	fmt.Println(view.At(0, 0), view.At(1, 0))
	// Output: {30 30 30 255} {0 0 0 0}
}

func ExampleSubsample() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	large := imaging.Image[uint8]{Width: 3, Height: 3, Pix: must(lockstep.Upload(s, []uint8{
		10, 20, 90,
		30, 40, 70,
		50, 60, 80,
	}))}
	small := must(imaging.NewImage[uint8](s, imaging.Half(large.Width), imaging.Half(large.Height)))
	check(imaging.Subsample(s, small, large))
	fmt.Printf("%d\n", must(lockstep.Download(context.Background(), s, small.Pix)))
	// Output: [25 80 55 80]
}

func ExampleUpsample() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	s := dev.Stream()

	small := imaging.Image[float32]{Width: 2, Height: 1, Pix: must(lockstep.Upload(s, []float32{0, 1}))}
	large := must(imaging.NewImage[float32](s, 4, 1))
	for _, wrap := range []bool{false, true} {
		check(imaging.Upsample(s, large, small, wrap))
		fmt.Println(must(lockstep.Download(context.Background(), s, large.Pix)))
	}
	// Output:
	// [0 0.25 0.75 1]
	// [0.25 0.25 0.75 0.75]
}

func ExamplePackRGBA() {
	p := imaging.PackRGBA(10, 20, 30, 255)
	fmt.Printf("%08x %t\n", p, p.Solid())
	fmt.Println(p.Unpack())
	// Output:
	// ff1e140a true
	// 10 20 30 255
}

func ExamplePackRGB210() {
	p := imaging.PackRGB210(-1, 2, 512, 1)
	fmt.Printf("%08x %t\n", p, p.Solid())
	fmt.Println(p.Unpack())
	// Output:
	// a0000bff true
	// -1 2 -512 255
}
