package graph

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

// names returns what the user may call s.
func (s *step) names() []string {
	names := []string{s.origin.Function}
	if s.origin.Function == "" {
		generic, _, _ := strings.Cut(s.Name(), "[")
		names = slices.Compact([]string{s.Name(), generic})
	}
	if label := s.origin.Label; label != "" && !slices.Contains(names, label) {
		names = append(names, label)
	}
	return names
}

// exposes reports whether the user may set a parameter of s.
func (s *step) exposes(param string) bool {
	return s.origin.Function == "" || slices.Contains(s.origin.Params, param)
}

// A setting is the steps that have a parameter, and the places of its values.
type setting struct {
	steps  []*step
	places [][]byte
}

type settingKey struct {
	name, param string
	typ         reflect.Type
}

// Set gives a parameter a value in the calls that have a name or a label.
func (g *Graph) Set(name, param string, v reflect.Value) error {
	if _, err := launch.Layout(v.Type()); err != nil {
		return fmt.Errorf("%w; Set takes one value, and Rebind replaces a buffer", err)
	}
	if err := g.lock(context.Background()); err != nil {
		return err
	}
	defer g.mu.Unlock()
	found, err := g.setting(settingKey{name, param, v.Type()})
	if err != nil {
		return err
	}
	value := reflect.New(v.Type())
	value.Elem().Set(v)
	bytes := unsafe.Slice((*byte)(value.UnsafePointer()), v.Type().Size())
	for i, place := range found.places {
		if !slices.Equal(place, bytes) {
			copy(place, bytes)
			g.markStale(found.steps[i])
		}
	}
	return nil
}

// setting asks the steps once for each key, since the same comes before every replay.
func (g *Graph) setting(key settingKey) (setting, error) {
	found, ok := g.settings[key]
	if ok {
		return found, nil
	}
	for _, s := range g.stepsNamed(key.name) {
		if !s.exposes(key.param) {
			continue
		}
		place, err := s.Value(key.param, key.typ)
		if err != nil {
			return setting{}, s.blame(err)
		}
		if place != nil {
			found = setting{append(found.steps, s), append(found.places, place)}
		}
	}
	if len(found.steps) == 0 {
		return found, errs.Invalid("no call in the graph that is named or labelled %q has a parameter %q that can be set%s", key.name, key.param, g.choices(key.name))
	}
	g.settings[key] = found
	return found, nil
}

// stepsNamed indexes the steps at its first call, so that a graph with a label for
// each step sets them all in linear time.
func (g *Graph) stepsNamed(name string) []*step {
	if g.byName == nil {
		g.byName = map[string][]*step{}
		for _, s := range g.steps {
			for _, name := range s.names() {
				g.byName[name] = append(g.byName[name], s)
			}
		}
	}
	return g.byName[name]
}

// choices returns the end of an error: what the calls with a name can have set, or
// if that is nothing, the names of the calls that can.
func (g *Graph) choices(name string) string {
	const most = 12
	list := func(what string, items []string) string {
		if len(items) > most {
			items = append(items[:most], "...")
		}
		return fmt.Sprintf("; %s: %s", what, strings.Join(items, ", "))
	}
	if params := settable(g.byName[name]); len(params) > 0 {
		return list("those calls have", params)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(g.byName)), func(name string) bool { return len(settable(g.byName[name])) == 0 })
	if len(names) == 0 {
		return ", and no other call has one"
	}
	return list("the calls with parameters are", names)
}

// settable returns the parameters of some steps that the user may set.
func settable(steps []*step) (params []string) {
	for _, s := range steps {
		for _, param := range s.Values() {
			if s.exposes(param) && !slices.Contains(params, param) {
				params = append(params, param)
			}
		}
	}
	return params
}
