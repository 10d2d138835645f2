package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"runtime"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext" // in your program, GLFW and go-gl
	"github.com/lockstep-go/lockstep/opengl"
)

// macOS lets only the main thread open a window.
func init() { runtime.LockOSThread() }

const screenSide = 2 * side

func showWindow(ctx context.Context, report io.Writer, device string, stars int) error {
	w, err := glcontext.NewWindow("Galaxy", screenSide, screenSide)
	if err != nil {
		return err
	}
	defer w.Close()
	return animate(ctx, report, &w.Functions, device, stars, w.Size, w.Show)
}

func takePicture(ctx context.Context, report, file io.Writer, device string, stars, frames int) error {
	gl, err := glcontext.NewHeadless(glcontext.Desktop)
	if err != nil {
		return err
	}
	defer gl.Close()
	var framebuffer uint32
	gl.GenFramebuffers(1, &framebuffer)
	gl.BindFramebuffer(glcontext.Framebuffer, framebuffer)
	canvas := gl.NewTexture(glcontext.RGBA8, screenSide, screenSide, nil)
	gl.FramebufferTexture2D(glcontext.Framebuffer, glcontext.ColorAttachment0, glcontext.Texture2D, canvas, 0)

	size := func() (int32, int32) { return screenSide, screenSide }
	if err := animate(ctx, report, &gl.Functions, device, stars, size, func() bool { frames--; return frames > 0 }); err != nil {
		return err
	}
	return png.Encode(file, snapshot(&gl.Functions))
}

// animate draws one frame after another in the current context, for as long as show
// returns true. It then reports where the stars have ended.
func animate(ctx context.Context, report io.Writer, gl *glcontext.Functions, device string, stars int, size func() (width, height int32), show func() bool) error {
	if stars < 2 {
		return errors.New("it takes at least two stars")
	}
	dev, err := opengl.Open(device)
	if err != nil {
		return err
	}
	defer dev.Close()
	s, everyStar := dev.Stream(), lockstep.Grid(stars)
	u, err := newUniverse(s, stars)
	if err != nil {
		return err
	}
	if err := errors.Join(useProgram(gl), Scatter(s, everyStar, u.stars, seed)); err != nil {
		return err
	}
	shared, err := opengl.NewBuffer[vertex](dev, newVertexBuffer(gl, stars))
	if err != nil {
		return err
	}
	defer shared.Close()
	if shared.Shared() {
		fmt.Fprintf(report, "%s shares the vertices with %s\n", dev, gl.GetString(glcontext.Renderer))
	} else {
		fmt.Fprintf(report, "the vertices are copied to %s: %v\n", gl.GetString(glcontext.Renderer), shared.Fallback())
	}

	for more := true; more; more = show() {
		if err := u.advance(); err != nil {
			return err
		}
		vertices, err := shared.Acquire(s, opengl.WriteDiscard)
		if err != nil {
			return err
		}
		if err := errors.Join(Plot(s, everyStar, vertices, u.stars), shared.Release(ctx, s)); err != nil {
			return err
		}
		width, height := size()
		square := min(width, height)
		gl.Viewport((width-square)/2, (height-square)/2, square, square)
		gl.Clear(glcontext.ColorBufferBit)
		gl.DrawArrays(glcontext.Points, 0, int32(stars))
	}

	end, err := lockstep.Download(ctx, s, u.stars)
	if err != nil {
		return err
	}
	data, err := binary.Append(nil, binary.LittleEndian, end)
	fmt.Fprintf(report, "%x  %s\n", sha256.Sum256(data), dev.Info().ID)
	return err
}

// newVertexBuffer returns a buffer object for n vertices, and has OpenGL draw from it.
func newVertexBuffer(gl *glcontext.Functions, n int) (name uint32) {
	const stride = unsafe.Sizeof(vertex{})
	var array uint32
	gl.GenVertexArrays(1, &array)
	gl.BindVertexArray(array)
	gl.GenBuffers(1, &name)
	gl.BindBuffer(glcontext.ArrayBuffer, name)
	gl.BufferData(glcontext.ArrayBuffer, n*int(stride), nil, glcontext.DynamicDraw)
	gl.VertexAttribPointer(0, 2, glcontext.Float, false, int32(stride), unsafe.Offsetof(vertex{}.at))
	gl.VertexAttribPointer(1, 4, glcontext.UnsignedByte, true, int32(stride), unsafe.Offsetof(vertex{}.colour))
	gl.EnableVertexAttribArray(0)
	gl.EnableVertexAttribArray(1)
	return name
}

var shaders = map[uint32]string{
	glcontext.VertexShader: `#version 150
		in vec2 at;
		in vec4 colour;
		out vec4 light;
		void main() { gl_Position = vec4(at, 0, 1); light = colour; }`,
	glcontext.FragmentShader: `#version 150
		in vec4 light;
		out vec4 pixel;
		void main() { pixel = light; }`,
}

// useProgram has OpenGL draw points whose light adds up, on black.
func useProgram(gl *glcontext.Functions) error {
	program := gl.CreateProgram()
	for kind, source := range shaders {
		shader, text := gl.CreateShader(kind), &[]byte(source + "\x00")[0]
		gl.ShaderSource(shader, 1, &text, nil)
		gl.CompileShader(shader)
		gl.AttachShader(program, shader)
	}
	gl.BindAttribLocation(program, 0, "at")
	gl.BindAttribLocation(program, 1, "colour")
	gl.LinkProgram(program)
	var linked, length int32
	if gl.GetProgramiv(program, glcontext.LinkStatus, &linked); linked == 0 {
		log := make([]byte, 4096)
		gl.GetProgramInfoLog(program, int32(len(log)), &length, log)
		return fmt.Errorf("linking the shaders: %s", log[:length])
	}
	gl.UseProgram(program)
	gl.Enable(glcontext.Blend)
	gl.BlendFunc(glcontext.One, glcontext.One)
	gl.PointSize(2)
	gl.ClearColor(0, 0, 0, 1)
	return nil
}

// snapshot returns what has been drawn. OpenGL counts its rows from the bottom.
func snapshot(gl *glcontext.Functions) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, screenSide, screenSide))
	for y := range screenSide {
		gl.ReadPixels(0, int32(screenSide-1-y), screenSide, 1, glcontext.RGBA, glcontext.UnsignedByte, picture.Pix[y*picture.Stride:])
	}
	return picture
}
