package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"os"
	"regexp"
	"strconv"
)

// maxPixels bounds a picture and the panorama. Blending takes tens of bytes
// of device memory for each pixel of the panorama.
const maxPixels = 1 << 28

// A scene is a set of pictures, placed on a panorama.
type scene struct {
	size     image.Point
	wrap     bool // whether the left and right edges meet
	pictures []picture
}

type picture struct {
	image.Image
	at   image.Point // of its top left corner
	file string      // empty for a painted one
}

// newScene reads the pictures that the arguments name, or paints some.
func newScene(args []string, width int) (*scene, error) {
	if len(args) == 0 {
		return arrange(paint(), cmp.Or(width, paintedWidth))
	}
	var pictures []picture
	for _, arg := range args {
		p, err := readPicture(arg)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
		pictures = append(pictures, p)
	}
	return arrange(pictures, width)
}

var placed = regexp.MustCompile(`^(?s)(.+)@([-+]?\d{1,9}),([-+]?\d{1,9})$`)

func readPicture(arg string) (picture, error) {
	m := placed.FindStringSubmatch(arg)
	if m == nil {
		return picture{}, errors.New("want file@x,y with whole numbers of up to 9 digits, such as left.jpg@0,-20")
	}
	p := picture{file: m[1]}
	p.at.X, _ = strconv.Atoi(m[2]) // the pattern admits only what fits
	p.at.Y, _ = strconv.Atoi(m[3])
	f, err := os.Open(p.file)
	if err != nil {
		return p, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return p, err
	}
	if !info.Mode().IsRegular() {
		return p, errors.New("not a regular file")
	}

	// Each reader starts from the beginning of the file.
	whole := func() *io.SectionReader { return io.NewSectionReader(f, 0, info.Size()) }
	config, format, err := image.DecodeConfig(whole())
	if err != nil {
		return p, fmt.Errorf("not a readable PNG or JPEG file: %w", err)
	}
	if err := checkSize("picture", config.Width, config.Height); err != nil {
		return p, err
	}
	if p.Image, _, err = image.Decode(whole()); err != nil {
		return p, fmt.Errorf("the file is cut short or damaged: %w", err)
	}
	if p.Image, err = upright(p.Image, whole(), format); err != nil {
		return p, fmt.Errorf("its EXIF data is damaged: %w", err)
	}
	return p, nil
}

func checkSize(what string, width, height int) error {
	if width < 1 || height < 1 || width > maxPixels/height {
		return fmt.Errorf("the %s is %dx%d, and must have from 1 to %d pixels", what, width, height, maxPixels)
	}
	return nil
}

// arrange fits a panorama around the pictures. If a width is given it wraps
// there, and column 0 stays where it is.
func arrange(pictures []picture, width int) (*scene, error) {
	var all image.Rectangle
	for _, p := range pictures {
		all = all.Union(image.Rectangle{p.at, p.at.Add(p.Bounds().Size())})
	}
	sc := &scene{size: all.Size(), wrap: width != 0, pictures: pictures}
	if sc.wrap {
		sc.size.X, all.Min.X = width, 0
	}
	if err := checkSize("panorama", sc.size.X, sc.size.Y); err != nil {
		return nil, err
	}
	for i, p := range pictures {
		if w := p.Bounds().Dx(); w > sc.size.X {
			return nil, fmt.Errorf("picture %d is %d wide, and the panorama only %d", i+1, w, sc.size.X)
		}
		pictures[i].at = p.at.Sub(all.Min).Mod(image.Rectangle{Max: sc.size})
	}
	return sc, nil
}

// files returns the names of the pictures.
func (sc *scene) files() (names []string) {
	for _, p := range sc.pictures {
		names = append(names, p.file)
	}
	return names
}
