package vectorize

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// An AccessKind says what code a load, a store or an atomic has become.
type AccessKind uint8

// The kinds of access.
const (
	NotGenerated AccessKind = iota

	Uniform      // one element serves all the lanes of a vector
	Contiguous   // whole vectors, or vectors under a mask
	WholeOrLanes // Contiguous if all lanes are active, and otherwise ScatterByLane
	Shuffled     // see wideLoad
	Interleaved  // see pendingStore
	Transposed   // see loadColumn, storeColumn and run
	InRegisters  // see lookUp
	Clustered    // see loadClustered
	Fields       // see quad

	Gather
	GatherByLane
	Scatter
	ScatterByLane

	AtomicByLane
	AtomicReduced    // the lanes' operands are combined, for one atomic
	AtomicPartial    // see partial
	AtomicPrivatized // likewise
)

var accessKindNames = [...]string{
	NotGenerated:     "never reached",
	Uniform:          "uniform",
	Contiguous:       "vector",
	WholeOrLanes:     "vector, or scatter if a lane is inactive",
	Shuffled:         "vectors and shuffles",
	Interleaved:      "vectors, interleaved",
	Transposed:       "vectors, transposed",
	InRegisters:      "table in registers",
	Clustered:        "vectors and permutes, or gather if the lanes lie far apart",
	Fields:           "a load for each lane, shared by neighbouring fields",
	Gather:           "gather",
	GatherByLane:     "gather, lane by lane",
	Scatter:          "scatter",
	ScatterByLane:    "scatter, lane by lane",
	AtomicByLane:     "lane by lane",
	AtomicReduced:    "once for the batch",
	AtomicPartial:    "partial results",
	AtomicPrivatized: "private copy, or lane by lane if the buffer is large",
}

// isIrregular reports whether such an access takes time for each lane.
func (k AccessKind) isIrregular() bool {
	switch k {
	case WholeOrLanes, Transposed, Clustered, Fields, Gather, GatherByLane, Scatter, ScatterByLane, AtomicByLane, AtomicPrivatized:
		return true
	default:
		return false
	}
}

func (k AccessKind) String() string { return accessKindNames[k] }

// An accessLog keeps the kind of each access on its usual path. That is the first
// to be generated: the speculating version comes before the other, and in either
// the likely side of a branch comes before the unlikely one.
type accessLog struct {
	kinds   []AccessKind // by ID
	settled []bool       // by ID: an earlier version has the access
}

func newAccessLog(k *ir.Kernel) *accessLog {
	return &accessLog{make([]AccessKind, k.NumValues()), make([]bool, k.NumValues())}
}

// start forgets what an earlier attempt at a loop has made of v.
func (l *accessLog) start(v *ir.Value) {
	if !l.settled[v.ID] {
		l.kinds[v.ID] = NotGenerated
	}
}

// note records a way in which p is accessed, unless a likelier one is known.
func (l *accessLog) note(p memRef, kind AccessKind) {
	if p.source != nil && l.kinds[p.source.ID] == NotGenerated {
		l.kinds[p.source.ID] = kind
	}
}

func (l *accessLog) endVersion() {
	for id, kind := range l.kinds {
		l.settled[id] = kind != NotGenerated
	}
}
