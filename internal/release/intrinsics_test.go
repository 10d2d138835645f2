package release

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestIntrinsicsAreDocumentedAndChecked looks for each function of package kernel that
// the compiler must know by name. Those are the ones outside its _kernel.go files.
func TestIntrinsicsAreDocumentedAndChecked(t *testing.T) {
	manual := readAll(t, "docs/*.md", "architecture.md")
	cases := readAll(t, "conformance/internal/language/*_kernel.go")
	intrinsics := regexp.MustCompile(`(?m)^func ([A-Z]\w*)`).FindAllStringSubmatch(readAll(t, "kernel/*.go", "_kernel.go", "_test.go"), -1)
	if len(intrinsics) == 0 {
		t.Fatal("found no functions in package kernel")
	}
	for _, match := range intrinsics {
		name := match[1]
		if !regexp.MustCompile("(`|kernel\\.)" + name + `\b`).MatchString(manual) {
			t.Errorf("kernel.%s needs a line in docs/language.md or docs/numerics.md", name)
		}
		if !regexp.MustCompile(`kernel\.` + name + `[(\[]`).MatchString(cases) {
			t.Errorf("kernel.%s needs a case in conformance/internal/language", name)
		}
	}
}

// readAll returns the text of the files that match a pattern, less those with some suffixes.
func readAll(t *testing.T, pattern string, except ...string) string {
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	check(t, err)
	var text strings.Builder
	for _, path := range paths {
		if !slices.ContainsFunc(except, func(suffix string) bool { return strings.HasSuffix(path, suffix) }) {
			text.WriteString(read(t, path))
		}
	}
	return text.String()
}
