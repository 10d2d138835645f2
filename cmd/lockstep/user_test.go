package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

const rootPath = "github.com/lockstep-go/lockstep"

// enterUserModule changes to a new module that holds testdata/user.txtar and has
// this checkout as a tool. It repeats our requirements, and so needs no network.
func enterUserModule(t *testing.T) {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	check(t, err)
	archive, err := txtar.ParseFile(filepath.Join("testdata", "user.txtar"))
	check(t, err)
	files, err := txtar.FS(archive)
	check(t, err)
	t.Chdir(t.TempDir())
	check(t, os.CopyFS(".", files))
	write(t, "go.sum", read(t, filepath.Join(root, "go.sum")))
	write(t, "go.mod", strings.Replace(read(t, filepath.Join(root, "go.mod")), rootPath, "example.com/user", 1)+
		fmt.Sprintf("require %[1]s v0.0.0\nreplace %[1]s => %q\ntool %[1]s/cmd/lockstep\n", rootPath, root))
	t.Setenv("CGO_ENABLED", "0")
	t.Setenv("GOWORK", "off")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

func edit(t *testing.T, path, old, replacement string) {
	t.Helper()
	text := read(t, path)
	if !strings.Contains(text, old) {
		t.Fatalf("%s has no %q", path, old)
	}
	write(t, path, strings.ReplaceAll(text, old, replacement))
}

// goCommand runs the go command, and returns its output if it fails or succeeds as expected.
func goCommand(t *testing.T, succeeds bool, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if (err == nil) != succeeds {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestNewUser(t *testing.T) {
	enterUserModule(t)
	goCommand(t, true, "generate", "./...")
	contains(t, goCommand(t, true, "test", "-v", "."), "--- PASS: TestKernelsCompile2")
	if deps := strings.Fields(goCommand(t, true, "list", "-deps", "./shapes/v2")); slices.Contains(deps, rootPath) {
		t.Error("a package of helpers imports the root package")
	}

	// As an editor on Windows may save them, the files give the same launchers.
	for _, path := range []string{"saxpy_kernel.go", "main.go", "shapes/v2/box_kernel.go", "lockstep_gen.go"} {
		write(t, path, "\ufeff"+strings.ReplaceAll(read(t, path), "\n", "\r\n"))
	}
	generated := read(t, "lockstep_gen.go")
	lockstepCommand(t, 0, "gen", "./...")
	if got := read(t, "lockstep_gen.go"); got != generated {
		t.Errorf("CRLF and byte-order marks changed the generated file to:\n%s", got)
	}

	// A new body, in a kernel or a helper, needs no new run of gen.
	edit(t, "saxpy_kernel.go", "*= 2", "*= 3")
	edit(t, "shapes/v2/box_kernel.go", "b.W * b.H", "b.W + b.H")
	goCommand(t, true, "build", "-o", "user.exe")
	out, err := exec.CommandContext(t.Context(), "./user.exe").CombinedOutput()
	const changed = "true launching sides: invalid argument: the program has changed the read-only table example.com/user/shapes/v2.Sides, " +
		"and a device would not see that: pass the values as an argument or in a buffer"
	if want := "[12 24][45 72][9][15][11137]" + changed + "[9 12]true"; err != nil || string(out) != want {
		t.Errorf("the program printed %s, %v; want %s", out, err, want)
	}
	if runtime.GOOS == "linux" {
		binary, err := elf.NewFile(strings.NewReader(read(t, "user.exe")))
		check(t, err)
		if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
			t.Error("the program is not static")
		}
	}

	// The generated test catches a body that is Go but no kernel.
	edit(t, "saxpy_kernel.go", "*= 3", "*= T(len(map[int]int{}))")
	contains(t, goCommand(t, false, "test", "-vet=off", "."), "saxpy_kernel.go:22:")
	edit(t, "saxpy_kernel.go", "*= T(len(map[int]int{}))", "*= 2")

	// A new signature stops the build until gen has run.
	edit(t, "saxpy_kernel.go", "y []float32)", "y []float32, _ bool)")
	edit(t, "saxpy_kernel.go", "x []T)", "x []T, _ T)")
	contains(t, goCommand(t, false, "build", "."), "lockstep_gen.go", "cannot use saxpy", "cannot use twice[T]")
	lockstepCommand(t, 0, "gen")
	contains(t, goCommand(t, false, "build", "."), "not enough arguments in call to Saxpy")
}

func TestVet(t *testing.T) {
	enterUserModule(t)
	contains(t, lockstepCommand(t, 1, "vet", "./..."), "box_kernel.go:1:1: lockstep_gen.go is missing", "lockstep_gen_test.go is missing")
	lockstepCommand(t, 0, "gen")
	contains(t, lockstepCommand(t, 1, "vet"), "shapes/v2 has no lockstep_gen.go")
	lockstepCommand(t, 0, "gen", "-likely", "./...")
	write(t, "lockstep_gen.go", "\ufeff"+strings.ReplaceAll(read(t, "lockstep_gen.go"), "\n", "\r\n"))
	lockstepCommand(t, 0, "vet", "./...")
	tool := "-vettool=" + strings.TrimSpace(goCommand(t, true, "tool", "-n", "lockstep"))
	goCommand(t, true, "vet", tool, "./...")

	for _, c := range []struct{ file, old, replacement, want string }{
		{"saxpy_kernel.go", "*= 2", "*= T(len(map[int]int{}))", "saxpy_kernel.go:22:"},
		{"shapes/v2/box_kernel.go", "b.W * b.H", "b.W * b.Area()", "box_kernel.go:"},
		{"saxpy_kernel.go", "// saxpy scales x", "// saxpy stretches x", "lockstep_gen.go:1:1: lockstep_gen.go is stale"},
	} {
		edit(t, c.file, c.old, c.replacement)
		contains(t, lockstepCommand(t, 1, "vet"), c.want)
		contains(t, goCommand(t, false, "vet", tool, "."), c.want)
		edit(t, c.file, c.replacement, c.old)
	}

	// A package without kernel code writes to another's table.
	edit(t, "tuner/tuner.go", "_ = geometry.Sides[0]", "geometry.Sides[0]++")
	const want = "tuner.go:5:15: Sides is a read-only table"
	contains(t, lockstepCommand(t, 1, "vet", "./tuner"), want)
	contains(t, lockstepCommand(t, 1, "gen", "./..."), want)
	contains(t, goCommand(t, false, "vet", tool, "./tuner"), want)
}

func TestGenRefusesWhatCannotBeEmbedded(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot make these files")
	}
	enterUserModule(t)
	write(t, "more.txt", "package main\n")
	check(t, os.Symlink("more.txt", "link_kernel.go"))
	write(t, "it's_kernel.go", "package main\n")
	write(t, "aux.v2_kernel.go", "package main\n")
	for _, command := range []string{"gen", "vet"} {
		contains(t, lockstepCommand(t, 1, command), "link_kernel.go:1:1: go:embed takes no symbolic link",
			"it's_kernel.go:1:1: go:embed refuses", "aux.v2_kernel.go:1:1: go:embed refuses")
	}
}

func TestGenOwnsOnlyItsFiles(t *testing.T) {
	enterUserModule(t)
	const mine = "package main // mine\n"
	write(t, "lockstep_gen_test.go", mine)
	contains(t, lockstepCommand(t, 1, "gen"), "lockstep_gen_test.go is not a generated file")
	if _, err := os.Stat("lockstep_gen.go"); err == nil || read(t, "lockstep_gen_test.go") != mine {
		t.Error("a refusal changed the package")
	}

	check(t, os.Remove("lockstep_gen_test.go"))
	lockstepCommand(t, 0, "gen", "-likely")
	contains(t, read(t, "lockstep_gen.go"), "Likely: true", "// saxpy scales x")
	check(t, os.Remove("saxpy_kernel.go"))
	check(t, os.Remove("größe [1]_kernel.go"))
	lockstepCommand(t, 0, "gen")
	if left, _ := filepath.Glob("*lockstep_gen*"); left != nil {
		t.Errorf("%v outlived the kernels", left)
	}
	contains(t, lockstepCommand(t, 1, "gen"), "found no file named *_kernel.go")
}

// lockstepCommand returns the standard output if the expected status is 0, and
// otherwise the standard error. The other must be empty.
func lockstepCommand(t *testing.T, status int, args ...string) string {
	t.Helper()
	var out, other bytes.Buffer
	streams := console{stdout: &out, stderr: &other}
	if status != 0 {
		streams = console{stdout: &other, stderr: &out}
	}
	if got := run(t.Context(), streams, args); got != status || other.Len() > 0 {
		t.Fatalf("lockstep %s: status %d, want %d\n%s%s", strings.Join(args, " "), got, status, &out, &other)
	}
	return out.String()
}
