package sparse

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
)

// maxSize bounds the numbers of rows, columns and entries, since indexes have 32 bits.
const maxSize = math.MaxInt32

// A Triplet is an entry of a matrix. Rows and columns count from 0.
type Triplet[F Float] struct {
	Row, Col int
	Value    F
}

// A COO is a matrix in host memory, as a list of entries in any order. Several may
// have the same position, and then stand for their sum.
type COO[F Float] struct {
	Rows, Cols int
	Entries    []Triplet[F]
}

// A CSR is a matrix in host memory, in compressed sparse rows. Row i has the
// entries from Starts[i] to Starts[i+1]-1, whose columns strictly ascend.
type CSR[F Float] struct {
	Rows, Cols int
	Starts     []int32 // one for each row, and then the number of entries
	Columns    []int32
	Values     []F
}

// CSR returns m in compressed rows. Entries with the same position are added one
// by one, in the order of the list. An entry that is or adds up to zero is kept.
func (m COO[F]) CSR() (c CSR[F], err error) {
	err = job.Run("sparse.COO.CSR", nil, func(j *job.Job) {
		if !requireSizes(j, m.Rows, m.Cols, len(m.Entries)) {
			return
		}
		for k, e := range m.Entries {
			if e.Row < 0 || e.Row >= m.Rows || e.Col < 0 || e.Col >= m.Cols {
				j.Require(false, "entry %d is at row %d, column %d of a %d×%d matrix", k, e.Row, e.Col, m.Rows, m.Cols)
				return
			}
		}
		c = fpmode.Get(m.compress)
	})
	return c, err
}

func (m COO[F]) compress() CSR[F] {
	// A counting sort by row, which leaves the end of row i in starts[i].
	starts := make([]int32, m.Rows+1)
	for _, e := range m.Entries {
		starts[e.Row+1]++
	}
	for i := range m.Rows {
		starts[i+1] += starts[i]
	}
	keys := make([]uint64, len(m.Entries)) // an entry's column, above its place in the list
	for k, e := range m.Entries {
		keys[starts[e.Row]] = uint64(e.Col)<<32 | uint64(k)
		starts[e.Row]++
	}

	columns, values := make([]int32, 0, len(keys)), make([]F, 0, len(keys))
	lo := 0
	for i := range m.Rows {
		row := keys[lo:starts[i]]
		lo, starts[i] = lo+len(row), int32(len(columns))
		slices.Sort(row)
		for n, key := range row {
			if v := m.Entries[uint32(key)].Value; n > 0 && key>>32 == row[n-1]>>32 {
				values[len(values)-1] += v
			} else {
				columns, values = append(columns, int32(key>>32)), append(values, v)
			}
		}
	}
	starts[m.Rows] = int32(len(columns))
	return CSR[F]{Rows: m.Rows, Cols: m.Cols, Starts: starts, Columns: columns, Values: values}
}

func requireSizes(j *job.Job, rows, cols, entries int) bool {
	return j.Require(min(rows, cols) >= 0 && max(rows, cols, entries) <= maxSize, "a matrix cannot be %d×%d with %d entries", rows, cols, entries)
}

// requireValid checks all that the comment on [CSR] says.
func requireValid[F Float](j *job.Job, m CSR[F]) bool {
	n := len(m.Values)
	if !requireSizes(j, m.Rows, m.Cols, n) ||
		!j.Require(len(m.Columns) == n, "there are %d columns for %d values", len(m.Columns), n) ||
		!j.Require(len(m.Starts) == m.Rows+1, "%d rows need %d starts, and there are %d", m.Rows, m.Rows+1, len(m.Starts)) ||
		!j.Require(m.Starts[0] == 0 && int(m.Starts[m.Rows]) == n, "the starts go from %d to %d, and must go from 0 to %d", m.Starts[0], m.Starts[m.Rows], n) {
		return false
	}
	for i := range m.Rows {
		lo, hi := m.Starts[i], m.Starts[i+1]
		if hi < lo || int(hi) > n {
			return j.Require(false, "row %d starts at %d and ends at %d, of %d entries", i, lo, hi, n)
		}
		last := int32(-1)
		for _, col := range m.Columns[lo:hi] {
			if col < 0 || int(col) >= m.Cols {
				return j.Require(false, "row %d has column %d, of %d", i, col, m.Cols)
			}
			if col <= last {
				return j.Require(false, "row %d has column %d after column %d; a COO takes entries in any order", i, col, last)
			}
			last = col
		}
	}
	return true
}
