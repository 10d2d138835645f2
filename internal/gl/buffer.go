package gl

import (
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A Buffer is a buffer object, with the size that it had when it was looked up.
type Buffer struct {
	c    *Context
	Name uint32
	Size int
}

// Buffer looks up one of the caller's buffer objects.
func (c *Context) Buffer(name uint32) (Buffer, error) {
	if !c.IsBuffer(name) {
		return Buffer{}, errs.Invalid("%d is not a buffer object of the current OpenGL context, or has never been bound", name)
	}
	b := Buffer{c: c, Name: name}
	if b.Size = b.parameter(bufferSize); b.Size == 0 {
		return Buffer{}, errs.Invalid("buffer object %d is empty: give it storage with glBufferData", name)
	}
	return b, nil
}

// NewBuffer makes a buffer object for data that stays on the GPU.
func (c *Context) NewBuffer(size int) (Buffer, error) { return c.newBuffer(size, nil, dynamicCopy) }

func (c *Context) newBuffer(size int, data []byte, usage uint32) (Buffer, error) {
	b := Buffer{c: c, Size: size}
	c.GenBuffers(1, &b.Name)
	defer c.bind(c.BindBuffer, copyWriteBuffer, b.Name)()
	if c.BufferData(copyWriteBuffer.target, size, data, usage); b.parameter(bufferSize) != size {
		b.Delete()
		return Buffer{}, fmt.Errorf("%w: OpenGL has no room for a buffer object of %d bytes", backend.ErrOutOfMemory, size)
	}
	return b, nil
}

// Delete deletes a buffer object that this package made.
func (b Buffer) Delete() { b.c.DeleteBuffers(1, &b.Name) }

func (b Buffer) parameter(name uint32) int {
	defer b.c.bind(b.c.BindBuffer, copyReadBuffer, b.Name)()
	var value int64
	b.c.GetBufferParameteri64v(copyReadBuffer.target, name, &value)
	return int(value)
}

// Check checks that b is still what it was, and that OpenGL's commands may use it.
func (b Buffer) Check() error {
	if !b.c.IsBuffer(b.Name) {
		return fmt.Errorf("%w: buffer object %d was deleted", ErrChanged, b.Name)
	}
	if size := b.parameter(bufferSize); size != b.Size {
		return fmt.Errorf("%w: buffer object %d was resized from %d to %d bytes", ErrChanged, b.Name, b.Size, size)
	}
	if b.parameter(bufferMapped) != 0 && b.parameter(bufferAccessFlags)&mapPersistentBit == 0 {
		return errs.Invalid("buffer object %d is mapped: call glUnmapBuffer first", b.Name)
	}
	return nil
}

// immutable reports whether b came from glBufferStorage. Its flags may then forbid
// mapping and updating, but never a copy between buffer objects.
func (b Buffer) immutable() bool {
	c := b.c
	hasStorage := c.atLeast(44, never) || c.extensions["GL_ARB_buffer_storage"] || c.extensions["GL_EXT_buffer_storage"]
	return hasStorage && b.parameter(bufferImmutableStorage) != 0
}

func (b Buffer) copyTo(dst Buffer) {
	c := b.c
	defer c.bind(c.BindBuffer, copyReadBuffer, b.Name)()
	defer c.bind(c.BindBuffer, copyWriteBuffer, dst.Name)()
	c.CopyBufferSubData(copyReadBuffer.target, copyWriteBuffer.target, 0, 0, b.Size)
}

// Read copies b to dst, which is as long.
func (b Buffer) Read(dst []byte) error {
	c := b.c
	c.ShowShaderWrites()
	if c.es && b.immutable() {
		relay, err := c.newBuffer(b.Size, nil, streamRead)
		if err != nil {
			return err
		}
		defer relay.Delete()
		b.copyTo(relay)
		return relay.Read(dst)
	}
	defer c.bind(c.BindBuffer, copyReadBuffer, b.Name)()
	if !c.es {
		c.GetBufferSubData(copyReadBuffer.target, 0, b.Size, dst)
		return nil
	}
	mapped := c.MapBufferRange(copyReadBuffer.target, 0, b.Size, mapReadBit)
	if mapped == nil {
		return fmt.Errorf("%w: OpenGL cannot map buffer object %d", backend.ErrOutOfMemory, b.Name)
	}
	if copy(dst, unsafe.Slice(mapped, b.Size)); !c.UnmapBuffer(copyReadBuffer.target) {
		return fmt.Errorf("OpenGL has lost the contents of buffer object %d", b.Name)
	}
	return nil
}

// Write copies src, which is as long, to b.
func (b Buffer) Write(src []byte) error {
	c := b.c
	c.ShowShaderWrites() // or an earlier one could land on top
	if b.immutable() {
		relay, err := c.newBuffer(b.Size, src, dynamicCopy)
		if err != nil {
			return err
		}
		defer relay.Delete()
		relay.copyTo(b)
		return nil
	}
	defer c.bind(c.BindBuffer, copyWriteBuffer, b.Name)()
	c.BufferSubData(copyWriteBuffer.target, 0, b.Size, src)
	return nil
}
