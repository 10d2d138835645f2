package main

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// encoded returns a 16x8 picture, whose top left quarter is white, as PNG and as JPEG.
func encoded(t *testing.T) (asPNG, asJPEG []byte) {
	m := image.NewGray(image.Rect(0, 0, 16, 8))
	for i := range m.Pix {
		if i%16 < 8 && i/16 < 4 {
			m.Pix[i] = 255
		}
	}
	var p, j bytes.Buffer
	check(t, png.Encode(&p, m))
	check(t, jpeg.Encode(&j, m, nil))
	return p.Bytes(), j.Bytes()
}

// exif returns EXIF data that has only an orientation.
func exif(orientation int) string {
	return "MM\x00\x2a\x00\x00\x00\x08\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(orientation)) + "\x00\x00" + "\x00\x00\x00\x00"
}

func TestOrientation(t *testing.T) {
	t.Chdir(t.TempDir())
	asPNG, asJPEG := encoded(t)
	// Where the stored picture's white corner belongs, for orientations 1 to 8.
	for i, corner := range []image.Point{{0, 0}, {15, 0}, {15, 7}, {0, 7}, {0, 0}, {7, 0}, {7, 15}, {0, 15}} {
		size := []image.Point{{16, 8}, {8, 16}}[i/4]
		chunk := []byte("\x00\x00\x00\x1aeXIf" + exif(i+1))
		chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
		for name, data := range map[string][]byte{
			"me@1,2 é.png": slices.Concat(asPNG[:33], chunk, asPNG[33:]),
			"camera.JPG":   slices.Concat(asJPEG[:2], []byte("\xff\xe1\x00\x22Exif\x00\x00"+exif(i+1)), asJPEG[2:]),
		} {
			check(t, os.WriteFile(name, data, 0o666))
			p, err := readPicture(name + "@-3,+4")
			check(t, err)
			grey, _, _, _ := p.At(corner.X, corner.Y).RGBA()
			if p.Bounds().Size() != size || p.at != image.Pt(-3, 4) || grey < 0xe000 {
				t.Errorf("%s, orientation %d: got %v at %v, with %#x at %v", name, i+1, p.Bounds(), p.at, grey, corner)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	good, asJPEG := encoded(t)
	huge := slices.Clone(good)
	copy(huge[16:], "\x00\x0f\x42\x40\x00\x0f\x42\x40")
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for name, data := range map[string][]byte{
		"panorama.png": good, "huge.png": huge, "short.png": good[:len(good)-20], "short.jpg": asJPEG[:len(asJPEG)-8],
		"empty.png": nil, "text.png": []byte("no picture"),
	} {
		check(t, os.WriteFile(name, data, 0o666))
	}
	for _, tt := range []struct {
		args  string
		width int
		want  string
	}{
		{"panorama.png", 0, "want file@x,y"},
		{"panorama.png@1.5,0", 0, "want file@x,y"},
		{"panorama.png@0,99999999999999999999", 0, "want file@x,y"},
		{"absent.png@0,0", 0, "open absent.png"},
		{".@0,0", 0, "not a regular file"},
		{"empty.png@0,0", 0, "not a readable PNG or JPEG"},
		{"text.png@0,0", 0, "not a readable PNG or JPEG"},
		{"short.png@0,0", 0, "cut short"},
		{"short.jpg@0,0", 0, "cut short"},
		{"huge.png@0,0", 0, "the picture is 1000000x1000000"},
		{"panorama.png@0,0 panorama.png@999999999,0", 0, "the panorama is 1000000015x8"},
		{"panorama.png@0,0", -20, "the panorama is -20x8"},
		{"panorama.png@0,0", 15, "picture 1 is 16 wide"},
		{"panorama.png@0,0", 0, "panorama.png is an input"},
	} {
		sc, err := newScene(strings.Fields(tt.args), tt.width)
		if err == nil {
			err = run(t.Context(), io.Discard, sc, []string{"cpu"}, ".")
		}
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", tt.args, err, tt.want)
		}
	}
}
