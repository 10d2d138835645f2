package randkernel

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

const recordVersion = 1

// A Record holds the outcomes of twins, so that devices can be judged later,
// or on a machine without Go. It is stored as a JSON object a line, and such
// files can be concatenated.
type Record map[string]trial.Outcome

type entry struct {
	Version int
	Case    string
	Outcome trial.Outcome
}

// key names c by its content, so that a changed generator finds no stale outcome.
func key(c grammar.Case) string {
	return fmt.Sprintf("%s/%.6x", c.Name, sha256.Sum256(fmt.Append(nil, c.Source(), c.Launch)))
}

// ReadRecord reads the lines that [Record.Add] gave.
func ReadRecord(r io.Reader) (Record, error) {
	record := Record{}
	for d := json.NewDecoder(r); d.More(); {
		var e entry
		if err := d.Decode(&e); err != nil {
			return nil, fmt.Errorf("entry %d: %w", len(record)+1, err)
		}
		if e.Version != recordVersion {
			return nil, fmt.Errorf("entry %d has version %d, not %d", len(record)+1, e.Version, recordVersion)
		}
		record[e.Case] = e.Outcome
	}
	return record, nil
}

// Add records the outcome of c, and returns the line that stores it.
func (r Record) Add(c grammar.Case, o trial.Outcome) []byte {
	r[key(c)] = o
	line, _ := json.Marshal(entry{recordVersion, key(c), o}) // strings and numbers cannot fail
	return append(line, '\n')
}

// Outcome returns the outcome of c, or nothing if r lacks it.
func (r Record) Outcome(c grammar.Case) trial.Outcome { return r[key(c)] }
