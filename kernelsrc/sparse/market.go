package sparse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A ParseError says what is wrong with a Matrix Market file, and on which line,
// counting from 1.
type ParseError struct {
	Line   int
	Reason string
}

func (e *ParseError) Error() string {
	if e == nil {
		return "<nil>"
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Reason)
}

// maxLine is the most bytes in a line.
const maxLine = 1 << 20

// ReadMatrixMarket reads a matrix in the Matrix Market format: coordinate or array;
// real, integer or pattern; general, symmetric or skew-symmetric. A bad file gives a
// [ParseError].
//
// It reads plain text, in ASCII or UTF-8, with or without a byte order mark, and with at most
// 1 MiB in a line. For a file that is compressed or in UTF-16, pass a reader that undoes that.
//
// The entries are in the order of the file, each followed by its mirror image if it has
// one. Those of a pattern are 1, and the zeros of an array are left out. Memory follows
// the length of the file, whatever sizes it claims, but [COO.CSR] takes 4 bytes for each row.
func ReadMatrixMarket[F Float](r io.Reader) (m COO[F], err error) {
	err = job.Run("sparse.ReadMatrixMarket", nil, func(j *job.Job) {
		if !j.Require(r != nil, "the reader is nil") {
			return
		}
		p := parser[F]{lines: bufio.NewScanner(r)}
		p.lines.Buffer(nil, maxLine)
		p.lines.Split(scanLines)
		if j.Note(fpmode.Get(p.parse)) {
			m = p.matrix
		}
	})
	return m, err
}

// scanLines splits at LF, CR LF and CR.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch i := bytes.IndexAny(data, "\r\n"); {
	case i < 0 || data[i] == '\r' && i+1 == len(data): // an LF may follow
		return bufio.ScanLines(data, atEOF)
	case data[i] == '\r' && data[i+1] == '\n':
		return i + 2, data[:i], nil
	default:
		return i + 1, data[:i], nil
	}
}

type parser[F Float] struct {
	lines  *bufio.Scanner
	line   int
	fields [][]byte // of the line

	array, integer, pattern bool
	mirror                  F // what an entry is multiplied by for its image, or 0 if it has none
	count                   int
	matrix                  COO[F]

	// A symmetric file may use either triangle. Once it has used both, its positions are kept.
	lower, upper bool
	given        map[[2]int]bool
}

func (p *parser[F]) errorf(format string, args ...any) error {
	return &ParseError{max(p.line, 1), fmt.Sprintf(format, args...)}
}

// next moves to the next line that has any fields, or returns io.EOF.
func (p *parser[F]) next(comments bool) error {
	for p.lines.Scan() && p.lines.Err() == nil { // a failed read leaves part of a line
		p.line++
		text := p.lines.Bytes()
		if comments {
			text, _, _ = bytes.Cut(text, []byte("%"))
		}
		p.fields = p.fields[:0]
		for field := range bytes.FieldsSeq(text) {
			p.fields = append(p.fields, field)
		}
		if len(p.fields) > 0 {
			return nil
		}
	}
	switch err := p.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		p.line++
		return p.errorf("the line has more than %d bytes", maxLine)
	case err != nil:
		return fmt.Errorf("after line %d: %w", p.line, err)
	}
	return io.EOF
}

func (p *parser[F]) parse() error {
	if err := p.banner(); err != nil {
		return err
	}
	if err := p.sizes(); err != nil {
		return err
	}
	at := Triplet[F]{Row: p.firstRow(0)} // in an array
	for n := 0; ; n++ {
		err := p.next(true)
		switch {
		case errors.Is(err, io.EOF) && n == p.count:
			return nil
		case errors.Is(err, io.EOF):
			return p.errorf("the file ends after %d of its %d entries", n, p.count)
		case err != nil:
		case n == p.count:
			return p.errorf("the file goes on after its %d entries", p.count)
		case p.array:
			err = p.arrayEntry(&at)
		default:
			err = p.coordinateEntry()
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser[F]) banner() error {
	const example = "%%MatrixMarket matrix coordinate real general"
	if err := p.next(false); errors.Is(err, io.EOF) {
		return p.errorf("the file is empty")
	} else if err != nil {
		return err
	}
	text := p.lines.Text()
	switch words := strings.Fields(strings.ToLower(strings.TrimLeft(text, "\ufeff% \t"))); {
	case len(words) >= 5 && words[0] == "matrixmarket": // like NIST's reader, it ignores further words
		return p.kind(words[1:5])
	case strings.ContainsFunc(text, isBinary):
		return p.errorf("the file starts with %.16q, which is not plain text: undo any compression, archive or UTF-16 first", text)
	}
	return p.errorf("the file starts with %.60q, and must start like %q", text, example)
}

func isBinary(r rune) bool {
	return r == unicode.ReplacementChar || !unicode.IsGraphic(r) && !unicode.IsSpace(r)
}

// kind takes the banner's object, format, field and symmetry.
func (p *parser[F]) kind(words []string) error {
	for i, allowed := range [][]string{
		{"matrix"}, {"coordinate", "array"}, {"real", "double", "integer", "pattern"}, {"general", "symmetric", "skew-symmetric", "hermitian"},
	} {
		if !slices.Contains(allowed, words[i]) {
			return p.errorf("%.40q is not supported; the choices are: %s", words[i], strings.Join(allowed, ", "))
		}
	}
	p.array, p.integer, p.pattern = words[1] == "array", words[2] == "integer", words[2] == "pattern"
	p.mirror = map[string]F{"symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[words[3]]
	if p.array && p.pattern {
		return p.errorf("an array cannot be a pattern")
	}
	return nil
}

func (p *parser[F]) sizes() error {
	if err := p.next(true); errors.Is(err, io.EOF) {
		return p.errorf("the file ends before its sizes")
	} else if err != nil {
		return err
	}
	names := []string{"number of rows", "number of columns", "number of entries"}
	if p.array {
		names = names[:2]
	}
	if err := p.expect(names...); err != nil {
		return err
	}
	var sizes [3]int
	for i, name := range names {
		var err error
		if sizes[i], err = p.whole(i, name, 0, maxSize); err != nil {
			return err
		}
	}
	rows, cols := sizes[0], sizes[1]
	switch p.matrix.Rows, p.matrix.Cols = rows, cols; {
	case p.mirror != 0 && rows != cols:
		return p.errorf("the matrix is %d×%d, and one with symmetry must be square", rows, cols)
	case !p.array:
		p.count = sizes[2]
	case p.mirror == 0:
		p.count = rows * cols
	default:
		p.count = rows * (rows + int(p.mirror)) / 2
	}
	return nil
}

// firstRow returns where an array's column starts.
func (p *parser[F]) firstRow(col int) int {
	switch p.mirror {
	case 1:
		return col
	case -1:
		return col + 1
	}
	return 0
}

// arrayEntry reads the value at a position, and moves on down the column.
func (p *parser[F]) arrayEntry(at *Triplet[F]) (err error) {
	if err := p.expect("value"); err != nil {
		return err
	}
	if at.Value, err = p.value(0); err == nil && at.Value != 0 {
		err = p.add(*at)
	}
	if at.Row++; at.Row == p.matrix.Rows {
		at.Col++
		at.Row = p.firstRow(at.Col)
	}
	return err
}

func (p *parser[F]) coordinateEntry() error {
	names := []string{"row", "column", "value"}
	if p.pattern {
		names = names[:2]
	}
	if err := p.expect(names...); err != nil {
		return err
	}
	row, err := p.whole(0, "row", 1, p.matrix.Rows)
	if err != nil {
		return err
	}
	col, err := p.whole(1, "column", 1, p.matrix.Cols)
	if err != nil {
		return err
	}
	e := Triplet[F]{row - 1, col - 1, 1}
	if !p.pattern {
		if e.Value, err = p.value(2); err != nil {
			return err
		}
	}
	return p.add(e)
}

func (p *parser[F]) add(e Triplet[F]) error {
	entries := &p.matrix.Entries
	switch {
	case p.mirror == -1 && e.Row == e.Col && e.Value != 0:
		return p.errorf("a skew-symmetric matrix has only zeros on its diagonal")
	case p.mirror == 0 || e.Row == e.Col:
		*entries = append(*entries, e)
	case p.imageWasGiven(e):
		return p.errorf("row %d, column %d is given, and so is its mirror image; a file with both triangles must be \"general\"", e.Row+1, e.Col+1)
	default:
		*entries = append(*entries, e, Triplet[F]{e.Col, e.Row, p.mirror * e.Value})
	}
	if len(*entries) > maxSize {
		return p.errorf("the matrix has more than %d entries", maxSize)
	}
	return nil
}

// imageWasGiven notes an entry off the diagonal, and reports whether mirroring it
// would double an earlier one.
func (p *parser[F]) imageWasGiven(e Triplet[F]) bool {
	wasLower := p.lower
	if p.lower, p.upper = p.lower || e.Row > e.Col, p.upper || e.Row < e.Col; !p.lower || !p.upper {
		return false
	}
	if p.given == nil {
		p.given = map[[2]int]bool{}
		for _, earlier := range p.matrix.Entries {
			if earlier.Row > earlier.Col == wasLower {
				p.given[[2]int{earlier.Row, earlier.Col}] = true
			}
		}
	}
	p.given[[2]int{e.Row, e.Col}] = true
	return p.given[[2]int{e.Col, e.Row}]
}

// expect checks that the line has a field for each name.
func (p *parser[F]) expect(names ...string) error {
	if len(p.fields) != len(names) {
		return p.errorf("got %.60q, want the %s, with spaces between numbers", p.lines.Text(), strings.Join(names, ", the "))
	}
	return nil
}

// whole returns a field as an integer. It may be written like a float, as NumPy's savetxt does.
func (p *parser[F]) whole(field int, name string, least, most int) (int, error) {
	text := p.fields[field]
	if n, err := strconv.Atoi(string(text)); err == nil && n >= least && n <= most {
		return n, nil
	}
	if v, err := parseFloat(text, 64); err == nil && v == math.Trunc(v) && v >= float64(least) && v <= float64(most) {
		return int(v), nil
	}
	return 0, p.errorf("the %s is %.40q, and must be a whole number from %d to %d", name, text, least, most)
}

func (p *parser[F]) value(field int) (F, error) {
	text := p.fields[field]
	v, err := parseFloat(text, reflect.TypeFor[F]().Bits())
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, p.errorf("the value %.40q is too large for a %T", text, F(0))
	case err != nil:
		return 0, p.errorf("the value %.40q is not a number like -1234.5 or 6.7e-8", text)
	case p.integer && (v != math.Trunc(v) || math.IsInf(v, 0)):
		return 0, p.errorf("the value %.40q is not an integer, as the first line says", text)
	}
	return F(v), nil
}

// parseFloat also takes Fortran's exponents.
func parseFloat(text []byte, bits int) (float64, error) {
	v, err := strconv.ParseFloat(string(text), bits)
	if errors.Is(err, strconv.ErrSyntax) {
		return strconv.ParseFloat(fortran.ReplaceAllString(string(text), "${1}${3}e${2}${4}"), bits)
	}
	return v, err
}

// fortran matches 1.5D+03 and 1.5Q+03, and 1.5-300, whose third digit has taken the letter's place.
var fortran = regexp.MustCompile(`^([-+]?[\d.]+)[DdQq]([-+]?\d+)$|^([-+]?\d*\.\d+)([-+]\d{3})$`)
