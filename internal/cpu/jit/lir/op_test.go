package lir

import "testing"

func TestEveryOperationHasARow(t *testing.T) {
	named := map[string]bool{}
	for op := Frame; op < endOfOps; op++ {
		row := opTable[op]
		if row.kind == fromIR || row.name == "" || named[row.name] {
			t.Errorf("the operation after %s needs a row in opTable, with a name of its own", Name(op-1))
		}
		named[row.name] = true
	}
}
