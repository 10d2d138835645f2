package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/opengl"
)

// openGL measures getting a 4K frame from a device's buffer to OpenGL, on the devices
// that drive a context with no display, and on the CPU.
func (b *bench) openGL(ctx context.Context) { b.frameTable(ctx, b.cpuHarness(), 3840, 2160) }

func (b *bench) frameTable(ctx context.Context, h harness, width, height int) {
	gl, err := glcontext.NewHeadless(glcontext.Desktop)
	if b.missing("OpenGL", err) {
		return
	}
	defer gl.Close()
	infos, err := opengl.Devices()
	if len(infos) == 0 {
		b.missing("a device that drives the context", errors.Join(errors.New("no linked backend has one"), err))
	}
	if cuda, err := b.open("cuda"); err == nil && len(infos) == 0 { // it may share all the same
		infos = append(infos, cuda.Info())
	}
	b.paragraph("%d x %d pixels of RGBA8, to %s. The peer is a read into pinned memory and an upload from there.", width, height, gl.GetString(glcontext.Renderer))
	b.table("Frame", "Way", "Lockstep", "Through the host", "Ratio")
	for _, info := range append(infos, b.cpu.Device().Info()) {
		b.failed(info.ID, b.frameRows(ctx, h, &gl.Functions, info.ID, width, height))
	}
}

// frameRows times each way until OpenGL has finished with it.
func (b *bench) frameRows(ctx context.Context, h harness, gl *glcontext.Functions, device string, width, height int) error {
	dev, err := opengl.Open(device)
	if err != nil {
		return err
	}
	defer dev.Close()
	s, want := dev.Stream(), make([]byte, 4*width*height)
	for i := range want {
		want[i] = byte(rand.Uint32())
	}
	// Each side has objects of its own, which start at zero.
	var textures, buffers [2]uint32
	for i := range 2 {
		zeros := make([]byte, len(want))
		textures[i], buffers[i] = gl.NewTexture(glcontext.RGBA8, width, height, zeros), gl.NewBuffer(zeros)
	}
	defer gl.DeleteTextures(2, &textures[0])
	defer gl.DeleteBuffers(2, &buffers[0])
	frame, err1 := lockstep.Upload(s, want)
	host, err2 := lockstep.AllocHost[byte](dev, len(want))
	texture, err3 := opengl.NewTexture(dev, glcontext.Texture2D, textures[0], 0)
	buffer, err4 := opengl.NewBuffer[byte](dev, buffers[0])
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err // closing the device frees the others
	}
	defer texture.Close()
	defer buffer.Close()

	for _, row := range []struct {
		name    string
		shared  bool
		ours    func() error
		upload  func()
		results func(side int) []byte
	}{
		{
			"texture", texture.Shared(),
			func() error { return texture.Write(ctx, s, frame) },
			func() {
				gl.BindTexture(glcontext.Texture2D, textures[1])
				gl.TexSubImage2D(glcontext.Texture2D, 0, 0, 0, int32(width), int32(height), glcontext.RGBA, glcontext.UnsignedByte, host.Data())
			},
			func(side int) []byte { return gl.TextureBytes(textures[side], glcontext.RGBA8, width, height) },
		},
		{
			"buffer", buffer.Shared(),
			func() error {
				x, err := buffer.Acquire(s, opengl.WriteDiscard)
				if err != nil {
					return err
				}
				return errors.Join(lockstep.Copy(s, x, frame), buffer.Release(ctx, s))
			},
			func() {
				gl.BindBuffer(glcontext.ArrayBuffer, buffers[1])
				gl.BufferSubData(glcontext.ArrayBuffer, 0, len(want), host.Data())
			},
			func(side int) []byte { return gl.BufferBytes(buffers[side], len(want)) },
		},
	} {
		name := fmt.Sprintf("%s/%s", device, row.name)
		if !b.wants(name) {
			continue
		}
		as := func(name string, run func() error) side {
			return side{name: name, stream: s, run: func(*dataset) error { defer gl.Finish(); return run() }}
		}
		t, err := h.measure(ctx, new(workload), as("Lockstep", row.ours), as("the host", func() error {
			defer row.upload()
			return errors.Join(lockstep.ReadAsync(s, host, frame), s.Sync(ctx))
		}))
		if err == nil && !(bytes.Equal(row.results(0), want) && bytes.Equal(row.results(1), want)) {
			err = errMismatch
		}
		if !b.failed(name, err) {
			b.row(name, map[bool]string{true: "shared", false: "copied"}[row.shared], t[0].duration(), t[1].duration(), t[1].over(t[0]).ratio())
		}
	}
	return nil
}
