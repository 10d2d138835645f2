package gen

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"path"
	"strconv"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var templateText embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"header":   func() string { return header },
	"rootPath": func() string { return rootPath },
	"quote":    strconv.Quote,
	"import":   importSpec,
}).ParseFS(templateText, "*.tmpl"))

// render returns the generated files by name. A package of helpers has no test:
// its functions are compiled with the kernels that call them.
func (pl *plan) render() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range generatedFiles {
		if name == testFile && len(pl.Launchers) == 0 || name == tablesFile && len(pl.Tables) == 0 {
			continue
		}
		var text bytes.Buffer
		err := templates.ExecuteTemplate(&text, strings.TrimSuffix(name, ".go")+".tmpl", pl)
		if err == nil {
			files[name], err = format.Source(text.Bytes())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: writing %s: %w", pl.ImportPath, name, err)
		}
	}
	return files, nil
}

func importSpec(importPath, name string) string {
	if name == path.Base(importPath) {
		name = ""
	}
	return name + " " + strconv.Quote(importPath)
}
