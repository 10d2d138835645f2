package regalloc

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A liveRange is the times from one to another, both included. Time runs through
// the blocks in order. An instruction reads at one time and writes at the next,
// so its result may take the register of an operand.
type liveRange struct{ from, to int }

// An interval is a value, its live range and its uses.
//
// One liveRange is enough. Whatever is alive at a jump and still needed afterwards is
// alive at the start of the target too, so the moves into the target's
// parameters can never overwrite it.
type interval struct {
	*lir.Instr
	liveRange
	uses []use // in order

	param  *interval // a parameter that it is given to
	hint   *register // of a parameter: where it is, or would best be
	bundle *bundle
	latest *lir.Instr // see operandAt
}

type use struct {
	time int32
	heat lir.Heat
}

// maxColder is how many uses in colder blocks firstUse looks past.
const maxColder = 16

// firstUse returns the time of v's first use from a time on, in a block of some
// heat or hotter. It returns that time plus far if it finds none.
func (v *interval) firstUse(from int, heat lir.Heat) int {
	i, _ := slices.BinarySearchFunc(v.uses, from, func(u use, time int) int { return int(u.time) - time })
	for _, u := range v.uses[i:min(i+maxColder, len(v.uses))] {
		if u.heat <= heat {
			return int(u.time)
		}
	}
	return from + far
}

// operandAt returns an operand that is v, at loc.
func (v *interval) operandAt(loc lir.Loc) *lir.Instr {
	if v.Loc == loc {
		return v.Instr
	}
	if v.latest == nil || v.latest.Loc != loc {
		v.latest = new(*v.Instr)
		v.latest.Loc = loc
	}
	return v.latest
}

// isLiveInto reports whether v is defined before a time and needed after it.
func (v *interval) isLiveInto(time int) bool { return v.from < time && time <= v.to }

// liveness says when the values of a function are alive.
type liveness struct {
	of       []*interval    // by ID
	starts   []int          // by block, and one more
	preds    [][]*lir.Block // by block, without those that repeat a loop
	switches []int          // the times at which no register survives
}

func analyzeLiveness(f *lir.Func) *liveness {
	l := &liveness{of: make([]*interval, f.NumInstrs), starts: []int{1}, preds: make([][]*lir.Block, len(f.Blocks))}
	for i, b := range f.Blocks {
		l.starts = append(l.starts, l.starts[i]+2*len(b.Instrs)+2)
	}
	for _, b := range f.Blocks {
		now, room := l.starts[b.Index], make([]interval, 0, len(b.Params)+len(b.Instrs))
		uses := make([]use, 2*cap(room)) // most values have no more
		define := func(in *lir.Instr) {
			room, uses = append(room, interval{Instr: in, liveRange: liveRange{now, now}, uses: uses[:0:2]}), uses[2:]
			l.of[in.ID] = &room[len(room)-1]
		}
		for _, p := range b.Params {
			define(p)
		}
		for _, in := range b.Instrs {
			l.use(in.Operands(), b, now+1)
			if in.Op == lir.Switch {
				l.switches = append(l.switches, now+1)
			}
			if now += 2; in.Type != lir.Void {
				define(in)
			}
		}
		l.use(b.End.Args[:], b, now+1)
		l.use(b.Outs, b, now+1)
		for _, to := range b.Succs {
			if to != nil && to.Index > b.Index {
				l.preds[to.Index] = append(l.preds[to.Index], b)
			}
		}
	}
	for _, b := range f.Blocks {
		for i, out := range b.Outs {
			if to := b.Succs[0]; out != nil && out.Block != nil && (l.of[out.ID].param == nil || to.Index <= b.Index) {
				l.of[out.ID].param = l.of[to.Params[i].ID]
			}
		}
	}
	return l
}

func (l *liveness) during(loop *lir.Loop) liveRange {
	return liveRange{l.starts[loop.Header.Index], l.starts[loop.Last.Index+1] - 1}
}

// use keeps values alive until now, and through the loops that they come into from outside.
func (l *liveness) use(values []*lir.Instr, in *lir.Block, now int) {
	for _, x := range values {
		if x == nil || x.Block == nil {
			continue
		}
		v, until := l.of[x.ID], now
		for loop := in.Loop; loop != nil && loop.Header.Index > x.Block.Index; loop = loop.Outer {
			until = l.during(loop).to
		}
		v.to = max(v.to, until)
		v.uses = append(v.uses, use{int32(now), in.Heat})
	}
}

// far is what leaving a loop, or a Switch, adds to the wait for a use.
const far = 1 << 24

// nextUse returns about when v will be needed, from a time in block b on. Uses
// in colder blocks do not count.
func (l *liveness) nextUse(v *interval, b *lir.Block, now int) int {
	next, delay := v.firstUse(now, b.Heat), 0
	for loop := b.Loop; loop != nil && next > l.during(loop).to; loop = loop.Outer {
		if s := l.during(loop); v.from < s.from && v.firstUse(s.from, b.Heat) < now {
			next = s.to + 1 + v.firstUse(s.from, b.Heat) - s.from
			break
		}
		delay += far
	}
	if l.switchesIn(liveRange{now, next}) {
		delay += far
	}
	return next + delay
}

func (l *liveness) switchesIn(s liveRange) bool {
	i, _ := slices.BinarySearch(l.switches, s.from)
	return i < len(l.switches) && l.switches[i] <= s.to
}

// A pressure is how many values of a class are live into a block, and the most that are live in it.
type pressure struct{ into, most int }

// pressureByBlock returns the pressures of each class, by block.
func (l *liveness) pressureByBlock(f *lir.Func, m lir.Machine) map[lir.Class][]pressure {
	changes := map[lir.Class][]int32{} // by time
	for _, v := range l.of {
		if v != nil {
			class := m.Class(v.Type)
			if changes[class] == nil {
				changes[class] = make([]int32, l.starts[len(f.Blocks)]+1)
			}
			changes[class][v.from]++
			changes[class][v.to+1]--
		}
	}
	pressures := map[lir.Class][]pressure{}
	for class, change := range changes {
		alive := 0
		for i, b := range f.Blocks {
			alive += int(change[l.starts[i]])
			c := pressure{alive, alive}
			for _, p := range b.Params {
				if m.Class(p.Type) == class {
					c.into--
				}
			}
			for _, n := range change[l.starts[i]+1 : l.starts[i+1]] {
				alive += int(n)
				c.most = max(c.most, alive)
			}
			pressures[class] = append(pressures[class], c)
		}
	}
	return pressures
}
