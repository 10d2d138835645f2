package sparse_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

const (
	matrix    = "%%MatrixMarket matrix "
	general   = matrix + "coordinate real general\n"
	symmetric = matrix + "coordinate real symmetric\n"
)

// read gives the reader one byte at a time, so that each line's end is split too.
func read(text string) (sparse.COO[float32], error) {
	return sparse.ReadMatrixMarket[float32](iotest.OneByteReader(strings.NewReader(text)))
}

func dense(m sparse.COO[float32]) [][]float32 {
	rows := make([][]float32, m.Rows)
	for i := range rows {
		rows[i] = make([]float32, m.Cols)
	}
	for _, e := range m.Entries {
		rows[e.Row][e.Col] += e.Value
	}
	return rows
}

func TestReadsFilesAsTheyAreSaved(t *testing.T) {
	const plain = general + "% température\n2 3 3\n1 1 1.5\n2 3 -250\n1 2 0.125\n"
	for name, text := range map[string]string{
		"plain":               plain,
		"CR LF":               strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(plain, "\n", "\r"),
		"no last newline":     strings.TrimSpace(plain),
		"Latin-1":             strings.ReplaceAll(plain, "é", "\xe9"),
		"byte order mark":     "\ufeff" + plain,
		"tabs":                strings.ReplaceAll(plain, " ", "\t"),
		"no-break spaces":     strings.ReplaceAll(plain, " ", "\u00a0"),
		"blanks everywhere":   "\n  " + strings.ReplaceAll(plain, "\n", " \n\n   "),
		"capitals":            strings.ToUpper(plain),
		"a title":             strings.Replace(plain, "general", "general 温度", 1),
		"one percent sign":    plain[1:],
		"comments everywhere": general + "2 3 3 % sizes\n%\n1 1 1.5\n2 3 -250%\n1 2 0.125\n% end",
		"other spellings":     general + "2 3 3\n+1 01 +15e-1\n2.0 3.000e+00 -2.5D+02\n1 2 .125\n",
		"Fortran's exponents": general + "2 3 3\n1 1 0.15d1\n2 3 -.25Q+03\n1 2 12.5-002\n",
		"duplicates":          general + "2 3 4\n1 1 1\n2 3 -250.\n1 2 0.125\n1 1 0.5\n",
		"an array":            matrix + "array double general\n2 3\n1.5\n0\n0.125\n0\n0\n-250\n",
	} {
		if m, err := read(text); err != nil || !reflect.DeepEqual(dense(m), [][]float32{{1.5, 0.125, 0}, {0, 0, -250}}) {
			t.Errorf("%s: got %v and %v", name, m, err)
		}
	}
}

func TestReadsEachKind(t *testing.T) {
	for text, want := range map[string][][]float32{
		"coordinate real general\n0 0 0":                             {},
		"array real general\n2 0":                                    {{}, {}},
		"coordinate pattern symmetric\n2 2 2\n2 1\n2 2":              {{0, 1}, {1, 1}},
		"coordinate integer symmetric\n2 2 1\n1 2 -7":                {{0, -7}, {-7, 0}},
		"coordinate real hermitian\n3 3 3\n2 1 1\n1 3 2\n2 1 4":      {{0, 5, 2}, {5, 0, 0}, {2, 0, 0}},
		"coordinate real skew-symmetric\n2 2 2\n2 1 3\n1 1 0":        {{0, -3}, {3, 0}},
		"array real symmetric\n2 2\n1\n2\n3":                         {{1, 2}, {2, 3}},
		"array integer skew-symmetric\n3 3\n1\n2\n3":                 {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}},
		"coordinate real general\n1 1 1\n1 1 1.00000005960464477540": {{1 + 0x1p-23}}, // by way of float64, it would be 1
	} {
		if m, err := read(matrix + text); err != nil || !reflect.DeepEqual(dense(m), want) {
			t.Errorf("%q: got %v and %v, want %v", text, m, err, want)
		}
	}
}

func TestRefusesBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "line 1: the file is empty",
		"2 2 1\n1 1 1":                           `line 1: the file starts with "2 2 1"`,
		"\xff\xfe%\x00%\x00":                     `line 1: the file starts with "\xff\xfe%\x00%\x00", which is not plain text`,
		"\x1f\x8b\x08":                           `line 1: the file starts with "\x1f\x8b\b", which is not plain text`,
		general + "2 2 1\n1 1 1-2":               `line 3: the value "1-2" is not a number`,
		matrix + "coordinate real":               "line 1: the file starts with",
		matrix + "coordinate complex general":    `line 1: "complex" is not supported`,
		matrix + "array pattern general":         "line 1: an array cannot be a pattern",
		general + "% only this":                  "line 2: the file ends before its sizes",
		general + "2 2":                          `line 2: got "2 2", want the number of rows`,
		general + "-1 2 0":                       `line 2: the number of rows is "-1"`,
		general + "2 2147483648 0":               "line 2: the number of columns is",
		general + "2 2 99999999999999999999":     "line 2: the number of entries is",
		symmetric + "2 3 0":                      "line 2: the matrix is 2×3",
		general + "2 2 1\r\n\r\n0 1 1":           `line 4: the row is "0", and must be a whole number from 1 to 2`,
		general + "2 2 1\r1 3 1":                 `line 3: the column is "3"`,
		general + "2 2 1\n1.5 1 1":               `line 3: the row is "1.5"`,
		general + "2 2 1\n1 1":                   `line 3: got "1 1"`,
		general + "2 2 1\n1 1 1 0":               `line 3: got "1 1 1 0"`,
		general + "2 2 1\n1 1 1,5":               `line 3: the value "1,5" is not a number`,
		general + "2 2 1\n1 1 1e39":              `line 3: the value "1e39" is too large for a float32`,
		general + "2 2 2\n1 1 1\n":               "line 3: the file ends after 1 of its 2 entries",
		general + "2 2 1\n1 1 1\n2 2 1":          "line 4: the file goes on after its 1 entries",
		symmetric + "2 2 2\n2 1 1\n1 2 1":        "line 4: row 1, column 2 is given, and so is its mirror image",
		symmetric + "3 3 3\n1 2 1\n3 1 1\n1 3 1": "line 5: row 1, column 3 is given",

		matrix + "coordinate integer general\n1 1 1\n1 1 0.5":   `line 3: the value "0.5" is not an integer`,
		matrix + "coordinate integer general\n1 1 1\n1 1 inf":   `line 3: the value "inf" is not an integer`,
		matrix + "coordinate real skew-symmetric\n1 1 1\n1 1 2": "line 3: a skew-symmetric matrix",
		matrix + "array real general\n2 2\n1\n2\n3":             "line 5: the file ends after 3 of its 4 entries",
	} {
		_, err := read(text)
		if e, ok := errors.AsType[*sparse.ParseError](err); !ok || !strings.HasPrefix(e.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	broken := errors.New("broken")
	if _, err := sparse.ReadMatrixMarket[float32](io.MultiReader(strings.NewReader(general+"1 1 1\n1 1 2"), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("a failed read gives %v", err)
	}
}

func TestClaimsTakeNoMemory(t *testing.T) {
	for text, want := range map[string]string{
		general + "2147483647 2147483647 2147483647\n1 1 1":         "line 3: the file ends after 1 of",
		matrix + "array real general\n2147483647 2147483647\n1":     "line 3: the file ends after 1 of",
		general + "1 1 1\n1 1 " + strings.Repeat("1", 8<<20) + "\n": "line 3: the line has more than",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := sparse.ReadMatrixMarket[float64](strings.NewReader(text))
		if runtime.ReadMemStats(&after); err == nil || !strings.Contains(err.Error(), want) || after.TotalAlloc-before.TotalAlloc > 4<<20 {
			t.Errorf("%.80q: got %v in %d bytes, want %s", text, err, after.TotalAlloc-before.TotalAlloc, want)
		}
	}
}

// TestOtherPeoplesFiles reads the files in the folder that LOCKSTEP_MATRICES names, and in its
// subfolders. X.mtx must equal X_general.mtx and X_freeformat.mtx, and invalid_X.mtx be refused.
func TestOtherPeoplesFiles(t *testing.T) {
	dir := os.Getenv("LOCKSTEP_MATRICES")
	if dir == "" {
		t.Skip("LOCKSTEP_MATRICES names no folder")
	}
	matrices := map[string]sparse.CSR[float64]{}
	for _, name := range append(must(filepath.Glob(dir+"/*.mtx")), must(filepath.Glob(dir+"/*/*.mtx"))...) {
		m, err := sparse.ReadMatrixMarket[float64](strings.NewReader(string(must(os.ReadFile(name)))))
		if _, refused := errors.AsType[*sparse.ParseError](err); refused != strings.HasPrefix(filepath.Base(name), "invalid_") {
			t.Errorf("%s: got %v", name, err)
		}
		stem, c := strings.NewReplacer("_general.", ".", "_freeformat.", ".").Replace(name), must(m.CSR())
		if twin, ok := matrices[stem]; ok && !reflect.DeepEqual(c, twin) {
			t.Errorf("%s is %v, and its twin %v", name, c, twin)
		}
		matrices[stem] = c
	}
	if len(matrices) == 0 {
		t.Errorf("%s has no matrices", dir)
	}
}
