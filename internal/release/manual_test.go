package release

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/gen"
)

// TestManual makes a package of each page's Go code, in a new module. It generates
// the launchers, which compiles the kernels, then builds it all and runs the tests.
//
// Statements may use what testdata/given.go declares, and the README's kernel. Imports are added as needed.
func TestManual(t *testing.T) {
	here, err := filepath.Abs(root)
	check(t, err)
	dir := t.TempDir()
	write := func(name, text string) {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	write("go.sum", read(t, filepath.Join(root, "examples", "go.sum"))) // the manual imports what the examples do
	write("go.mod", strings.NewReplacer(module+"/examples", "example.com/manual", "=> ../", fmt.Sprintf("=> %q", here)).
		Replace(read(t, filepath.Join(root, "examples", "go.mod"))))
	for _, page := range pages(t) {
		name := strings.TrimSuffix(filepath.Base(page), ".md")
		if text := read(t, page); strings.Contains(text, "(Saxpy(") && !strings.Contains(text, "func saxpy(") {
			kernel, suffix := asFile("\n" + blocks(read(t, filepath.Join(root, "README.md")), "go")[0].text)
			write(name+"/saxpy"+suffix, kernel)
		}
		for _, b := range blocks(read(t, page), "go") {
			text, suffix := asFile(fmt.Sprintf("\n//line %s.md:%d\n%s", name, b.line, b.text))
			write(fmt.Sprintf("%s/line%d%s", name, b.line, suffix), text)
			write(name+"/given.go", read(t, "testdata/given.go"))
		}
	}
	check(t, os.CopyFS(filepath.Join(dir, "tutorial", "testdata"), os.DirFS("testdata/tutorial")))

	t.Chdir(dir)
	t.Setenv("GOWORK", "off")
	t.Setenv("LOCKSTEP_TEST_DEVICES", "cpu")
	check(t, gen.Run(t.Context(), gen.Options{}, "./..."))
	generatedTests, _ := filepath.Glob("*/lockstep_gen_test.go") // they would compile the kernels again
	for _, name := range generatedTests {
		check(t, os.Remove(name))
	}
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "./...").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

var (
	preamble = regexp.MustCompile(`(?ms)^(package \w+|import "[^"]*"|import \(.*?\))$`)
	selector = regexp.MustCompile(`\b([a-z]\w*)\.[A-Z]`)
	comment  = regexp.MustCompile(`//.*`)
)

var importable = []string{
	"context", "errors", "fmt", "log", "log/slog", "math", "os", "regexp", "slices", "testing", "gonum.org/v1/gonum/mat",
	module, module + "/backend", module + "/registry", module + "/conformance", module + "/kerneltest", module + "/opengl", module + "/cluster",
	module + "/kernel", module + "/kernel/kmath", module + "/kernel/krand", module + "/kernel/vec",
	module + "/kernelsrc/fft",
	module + "/kernelsrc/imaging", module + "/kernelsrc/linalg", module + "/kernelsrc/parallel", module + "/kernelsrc/random",
	module + "/kernelsrc/sparse",
}

// asFile makes a file of some declarations or statements, and says how its name must end.
func asFile(code string) (text, suffix string) {
	code = preamble.ReplaceAllStringFunc(code, func(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) })
	if _, err := parser.ParseFile(token.NewFileSet(), "", "package p"+code, 0); err != nil {
		code = "\nfunc _() error {" + code + using(code) + "return nil\n}\n"
	}
	used := map[string]bool{}
	for _, m := range selector.FindAllStringSubmatch(comment.ReplaceAllString(code, ""), -1) {
		used[m[1]] = true
	}
	text = "package page\n"
	for _, imp := range importable {
		if used[path.Base(imp)] {
			text += fmt.Sprintf("import %q\n", imp)
		}
	}
	switch {
	case strings.Contains(code, "\n//lockstep:"):
		return text + code, "_kernel.go"
	case used["testing"]:
		return text + code, "_test.go"
	}
	return text + code, ".go"
}

// using returns code that uses the variables which some statements declare.
func using(statements string) (code string) {
	literal, err := parser.ParseExpr("func() {" + statements + "}")
	if err != nil {
		return "" // the compiler will say why
	}
	for _, s := range literal.(*ast.FuncLit).Body.List {
		if assign, ok := s.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE {
			for _, e := range assign.Lhs {
				if name := e.(*ast.Ident).Name; name != "_" {
					code += "_ = " + name + "\n"
				}
			}
		}
	}
	return code
}
