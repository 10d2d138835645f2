package opengl_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/opengl"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// In these examples gl stands for your own context and bindings, such as GLFW's and go-gl's.
func newContext() *glcontext.Headless { return must(glcontext.NewHeadless(glcontext.Desktop)) }

// TestMain leaves the examples out where there is no OpenGL, since they cannot skip.
func TestMain(m *testing.M) {
	if gl, err := glcontext.NewHeadless(glcontext.Desktop); err != nil {
		os.Args = append(os.Args, "-test.skip=^Example")
	} else {
		gl.Close()
	}
	m.Run()
}

func ExampleBuffer() {
	gl := newContext()
	defer gl.Close()
	name := gl.NewBuffer([]byte{1, 2, 3, 4})

	dev, err := opengl.Open("auto")
	check(err)
	defer dev.Close()
	vertices, err := opengl.NewBuffer[uint8](dev, name)
	check(err)
	defer vertices.Close()

	// Once for each frame:
	s := dev.Stream()
	x, err := vertices.Acquire(s, opengl.ReadWrite)
	check(err)
	half, err := x.Slice(2, vertices.Len())
	check(err)
	check(lockstep.Fill(s, half, 9)) // or any launch
	check(vertices.Release(context.Background(), s))

	fmt.Printf("%d\n", gl.BufferBytes(name, 4))
	fmt.Println(lockstep.Fill(s, half, 0))
	// Output:
	// [1 2 9 9]
	// the buffer is closed: it has gone back to OpenGL, and the next Acquire gives a new one
}

func ExampleBuffer_Fallback() {
	gl := newContext()
	defer gl.Close()
	dev, err := opengl.Open("cpu")
	check(err)
	defer dev.Close()

	b, err := opengl.NewBuffer[float32](dev, gl.NewBuffer(make([]byte, 64)))
	check(err)
	defer b.Close()
	if !b.Shared() {
		fmt.Println(b.Fallback())
	}
	// Output: unsupported operation: cpu cannot share memory with OpenGL
}

func ExampleTexture() {
	gl := newContext()
	defer gl.Close()
	name := gl.NewTexture(glcontext.RGBA8, 2, 1, nil)

	dev, err := opengl.Open("auto")
	check(err)
	defer dev.Close()
	texture, err := opengl.NewTexture(dev, glcontext.Texture2D, name, 0)
	check(err)
	defer texture.Close()

	ctx, s := context.Background(), dev.Stream()
	width, height, _ := texture.Size()
	frame, err := lockstep.Alloc[[4]uint8](s, width*height)
	check(err)
	check(lockstep.Fill(s, frame, [4]uint8{255, 128, 0, 255}))
	check(texture.Write(ctx, s, frame))

	gl.TexSubImage2D(glcontext.Texture2D, 0, 1, 0, 1, 1, glcontext.RGBA, glcontext.UnsignedByte, []byte{1, 2, 3, 4})
	check(texture.Read(s, frame))
	fmt.Println(lockstep.Download(ctx, s, frame))
	// Output: [[255 128 0 255] [1 2 3 4]] <nil>
}

func ExampleDevices() {
	gl := newContext()
	defer gl.Close()
	devices, err := opengl.Devices()
	check(err)
	for _, info := range devices {
		log.Printf("%s (%s) drives the context", info.ID, info.Name)
	}

	gl.Leave()
	_, err = opengl.Devices()
	fmt.Println(err)
	// Output: the OpenGL context is not current: this thread has none; make it current, in a goroutine that has called runtime.LockOSThread
}
