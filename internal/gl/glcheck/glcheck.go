// Package glcheck checks that a device and OpenGL see each other's bytes. The checks
// are conformance cases, and since they launch no kernel, tests run them on mock drivers too.
//
// Of this module, it imports the root package, opengl, internal/gl, glcontext and linked.
package glcheck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/linked"
	"github.com/lockstep-go/lockstep/opengl"
)

func init() { linked.OpenGL = run }

// A Check runs in a current context of desktop OpenGL.
type Check func(context.Context, *glcontext.Functions, *lockstep.Device, linked.Equal) error

// Checks has the checks by name.
var Checks = map[string]Check{"buffers": buffers, "textures": textures}

func run(ctx context.Context, check, device string, equal linked.Equal) error {
	c, err := glcontext.NewHeadless(glcontext.Desktop)
	if err != nil {
		return fmt.Errorf("%w: there is no OpenGL context: %w", lockstep.ErrUnsupported, err)
	}
	defer c.Close()
	dev, err := opengl.Open(device)
	if err != nil {
		return err
	}
	return errors.Join(Checks[check](ctx, &c.Functions, dev, equal), dev.Close())
}

// Pattern returns n bytes that depend on a seed. No 16- or 32-bit float among them is a
// NaN, an infinity or a subnormal, which OpenGL need not keep.
func Pattern(seed, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		if data[i] = byte((i+seed)*37 + i/251); i%2 == 1 {
			data[i] = data[i]&^0x40 | 0x08
		}
	}
	return data
}

// refused returns an error unless err is of a kind.
func refused(what string, err, kind error) error {
	if errors.Is(err, kind) {
		return nil
	}
	return errors.Join(fmt.Errorf("%s does not give the error %q", what, kind.Error()), err)
}

func buffers(ctx context.Context, c *glcontext.Functions, dev *lockstep.Device, equal linked.Equal) error {
	const size, half = 6006, 3003
	want := Pattern(1, size)
	name := c.NewBuffer(want)
	b, err := opengl.NewBuffer[byte](dev, name)
	if err != nil {
		return err
	}
	defer b.Close()
	s := dev.Stream()
	other, err := dev.NewStream()
	if err != nil {
		return err
	}
	defer other.Close()

	// turn does some work on another stream than the one that acquires and releases.
	turn := func(what string, access opengl.Access, work func(*lockstep.Buffer[byte]) error) error {
		x, err := b.Acquire(s, access)
		if err != nil {
			return err
		}
		if err := errors.Join(work(x), b.Release(ctx, s)); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		equal("what OpenGL has after "+what, c.BufferBytes(name, size), want)
		return refused("a fill after the release", lockstep.Fill(s, x, 0), lockstep.ErrClosed)
	}
	err = turn("a copy within it", opengl.ReadWrite, func(x *lockstep.Buffer[byte]) error {
		copy(want[half:], want[:half])
		from, err1 := x.Slice(0, half)
		to, err2 := x.Slice(half, size)
		return errors.Join(err1, err2, lockstep.Copy(other, to, from))
	})
	if err != nil {
		return err
	}

	want = Pattern(2, size)
	c.BufferSubData(glcontext.ArrayBuffer, 0, size, want)
	err = turn("reading it", opengl.ReadOnly, func(x *lockstep.Buffer[byte]) error {
		got, err := lockstep.Download(ctx, other, x)
		equal("what the device has", got, want)
		return errors.Join(err, refused("a fill", lockstep.Fill(other, x, 0), lockstep.ErrArgument))
	})
	if err != nil {
		return err
	}
	want = bytes.Repeat([]byte{7}, size)
	if err := turn("filling it", opengl.WriteDiscard, func(x *lockstep.Buffer[byte]) error { return lockstep.Fill(other, x, 7) }); err != nil {
		return err
	}

	c.BufferData(glcontext.ArrayBuffer, half, nil, glcontext.DynamicDraw)
	_, err = b.Acquire(s, opengl.ReadWrite)
	return errors.Join(refused("acquiring a resized buffer", err, opengl.ErrChanged), b.Close())
}

func textures(ctx context.Context, c *glcontext.Functions, dev *lockstep.Device, equal linked.Equal) error {
	const width, height = 37, 5
	s := dev.Stream()
	for _, internal := range []uint32{glcontext.RGBA8, 0x8229, 0x8051, 0x822f, 0x8814, 0x8236} { // R8, RGB8, RG16F, RGBA32F, R32UI
		first := Pattern(3, width*height*gl.Formats[internal].Bytes)
		second := slices.Concat(first[4:], first[:4])
		name := c.NewTexture(internal, width, height, first)
		t, err := opengl.NewTexture(dev, glcontext.Texture2D, name, 0)
		if err != nil {
			return err
		}
		x, err := lockstep.Alloc[byte](s, len(first))
		if err != nil {
			return errors.Join(err, t.Close())
		}
		read := make([]byte, len(first))
		err = errors.Join(t.Read(s, x), lockstep.Read(ctx, s, read, x), lockstep.Write(s, x, second), t.Write(ctx, s, x), t.Close(), x.Close())
		if err != nil {
			return fmt.Errorf("format %#x: %w", internal, err)
		}
		equal(fmt.Sprintf("what the device has of format %#x", internal), read, first)
		equal(fmt.Sprintf("what OpenGL has of format %#x", internal), c.TextureBytes(name, internal, width, height), second)
	}
	return nil
}
