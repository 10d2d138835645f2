package ptx_test

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

const linesKernel = `package p

import (
	"example.com/helper"
	"github.com/lockstep-go/lockstep/kernel"
)

//lockstep:kernel
func k(t kernel.Thread, out, in []float32, index []int32) {
	x := in[index[t.X()]]
	for range len(index) {
		x = helper.Square(x)
	}
	out[t.X()] = x + 1
}`

// withLines returns the PTX of linesKernel, in a file of the given name.
func withLines(t *testing.T, name string) string {
	helper := sources.Package{Path: "example.com/helper", Files: []sources.File{
		{Name: name, Text: "package helper\nfunc Square(x float32) float32 { return x * x }"},
	}}
	source := sources.Package{Path: "example.com/p", Files: []sources.File{{Name: name, Text: linesKernel}}}
	m := compile(t, source, map[string]sources.Package{helper.Path: helper})
	must(t, m.AddGPUVariants(t.Context()))
	text, err := m.PTX(backend.PTXTarget{Capability: 90})
	must(t, err)
	return text
}

func TestInstructionsHaveTheirLines(t *testing.T) {
	text := withLines(t, "k.go")
	for _, want := range []string{`.file 1 "example.com/p/k.go"`, `.file 2 "example.com/helper/k.go"`} {
		if !strings.Contains(text, want) {
			t.Errorf("there is no %s", want)
		}
	}
	for instruction, want := range map[string]string{
		`ld\.global\S*\.f32`: "1 10", `mul\.rn\.f32`: "2 2", `add\.rn\.f32`: "1 14", `st\.global\.f32`: "1 14",
	} {
		found := regexp.MustCompile(`\.loc (\d+ \d+) \d+\n(?:\t[^.].*\n)*?\t`+instruction).FindAllStringSubmatch(text, -1)
		if n := len(regexp.MustCompile(instruction).FindAllString(text, -1)); n == 0 || len(found) == 0 {
			t.Errorf("%s occurs %d times, and never after a directive", instruction, n)
		}
		for _, match := range found {
			if match[1] != want {
				t.Errorf("%s is at file and line %s, want %s", instruction, match[1], want)
			}
		}
	}
}

// The text is the key of the cache, and of an exported binary.
func TestTextIsTheSameInAnyFolder(t *testing.T) {
	for _, name := range []string{"/home/a/k.go", "../k.go"} {
		if withLines(t, name) != withLines(t, "k.go") {
			t.Errorf("the folder of %s changes the PTX", name)
		}
	}
}

func TestLinesChangeNoMachineCode(t *testing.T) {
	needAssembler(t)
	const escaped = "gr%C3%B6%C3%9Fe %22%0A.entry %25s;*.go"
	text := withLines(t, "größe \"\n.entry %s;*.go")
	with := sections(t, text, "-lineinfo")
	without := sections(t, regexp.MustCompile(`(?m)^\t?\.(loc|file) .*\n`).ReplaceAllString(text, ""))
	if !bytes.Contains(with[".debug_line"], []byte(escaped)) {
		t.Errorf("the line table lacks the file %s: %q", escaped, with[".debug_line"])
	}
	for _, name := range []string{".text.go_k", ".text.v1_go_k"} {
		if len(with[name]) == 0 || !bytes.Equal(with[name], without[name]) {
			t.Errorf("%s differs: it has %d bytes with lines, and %d without", name, len(with[name]), len(without[name]))
		}
	}
}

// sections assembles relocatable code, as the driver's linker does, and returns its sections by name.
func sections(t *testing.T, text string, options ...string) map[string][]byte {
	source, object := filepath.Join(t.TempDir(), "k.ptx"), filepath.Join(t.TempDir(), "k.o")
	must(t, os.WriteFile(source, []byte(text), 0o600))
	options = append(options, "-arch=sm_90", "-c", "--warning-as-error", "-o", object, source)
	if out, err := exec.CommandContext(t.Context(), "ptxas", options...).CombinedOutput(); err != nil {
		t.Fatalf("ptxas: %v\n%s", err, out)
	}
	f, err := elf.Open(object)
	must(t, err)
	defer f.Close()
	all := map[string][]byte{}
	for _, s := range f.Sections {
		if s.Type == elf.SHT_PROGBITS {
			all[s.Name], err = s.Data()
			must(t, err)
		}
	}
	return all
}
