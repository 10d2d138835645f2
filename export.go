package lockstep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"

	"github.com/lockstep-go/lockstep/internal/diskcache"
)

// An export is exportMagic, a version byte, the SHA-256 of the rest, and an
// exportFile as a gob.
const (
	exportMagic   = "lockstep program"
	exportVersion = 1
)

type exportFile struct {
	Recipe recipe
	Binary exportedBinary
}

// An exportedBinary is used only where the same key is computed again, so it can
// never be taken for the code of other source, another driver or another release.
type exportedBinary struct {
	Format string // the device's, to rule it out before compiling anything
	Key    diskcache.Key
	Binary []byte
}

// Export returns the program as bytes for [Exported]: the driver's binary, if
// the device has such, and the source and options to fall back on.
func (p *Program) Export(ctx context.Context) ([]byte, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.dev.leave()
	file := exportFile{Recipe: p.recipe}
	if p.dev.info.BinaryFormat != "" {
		var err error
		file.Binary, err = start(p.dev, p.binary).wait(ctx)
		if err != nil {
			return nil, err
		}
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(file); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body.Bytes())
	return bytes.Join([][]byte{[]byte(exportMagic), {exportVersion}, sum[:], body.Bytes()}, nil), nil
}

func (p *Program) binary() (exportedBinary, error) {
	if p.shared { // its kernels are separate, and an export is one binary
		whole, err := p.dev.build(p.dev.life, p.recipe, nil)
		if err != nil {
			return exportedBinary{}, err
		}
		defer whole.Close()
		return whole.binary()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return exportedBinary{}, closed("program")
	}
	if p.whole == nil {
		return exportedBinary{}, nil
	}
	binary, err := p.whole.program.Binary()
	return exportedBinary{p.dev.info.BinaryFormat, p.whole.key, binary}, err
}

// Exported returns the source of a program that [Program.Export] gave. It builds
// from the binary if that suits the device, and otherwise from the source.
// A binary is code that the device will run: load only what you trust.
func Exported(data []byte) Source {
	rest, ok := bytes.CutPrefix(data, []byte(exportMagic))
	switch {
	case !ok || len(rest) == 0:
		return sourceOf(recipe{}, invalid("the data is not an exported program"))
	case rest[0] != exportVersion:
		return sourceOf(recipe{}, unsupported("the exported program has format %d, and this release reads %d", rest[0], exportVersion))
	}
	var file exportFile
	sum, body := rest[1:min(len(rest), 1+sha256.Size)], rest[min(len(rest), 1+sha256.Size):]
	if want := sha256.Sum256(body); !bytes.Equal(sum, want[:]) ||
		gob.NewDecoder(bytes.NewReader(body)).Decode(&file) != nil || len(file.Recipe.Package.Files) == 0 {
		return sourceOf(recipe{}, invalid("the exported program is damaged or cut short"))
	}
	return Source{[]candidate{{recipe: file.Recipe, exported: &file.Binary}}}
}
