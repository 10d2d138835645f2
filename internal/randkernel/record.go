package randkernel

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"github.com/lockstep-go/lockstep/internal/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/randkernel/trial"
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

// ReadRecord reads what [WriteOutcome] wrote.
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

// WriteOutcome writes one entry of a record.
func WriteOutcome(w io.Writer, c grammar.Case, o trial.Outcome) error {
	return json.NewEncoder(w).Encode(entry{recordVersion, key(c), o})
}

// Outcome returns the outcome of c, if r has it.
func (r Record) Outcome(c grammar.Case) (trial.Outcome, bool) {
	o, ok := r[key(c)]
	return o, ok
}
