package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance"
)

// A worker is a copy of this program that runs conformance cases on one device.
// It reads their names from standard input, and writes messages to standard output.
const (
	workerVariable = "LOCKSTEP_CONFORM_WORKER" // holds the device's name
	messagePrefix  = "lockstep worker: "       // sets a message apart from what drivers print
)

// A message has one of its fields set.
type message struct {
	Opened   *conformance.Device `json:",omitempty"`
	Event    *conformance.Event  `json:",omitempty"`
	Failure  string              `json:",omitempty"` // why the worker could not run its cases
	Finished bool                `json:",omitempty"`
}

// serveCases is the worker's side.
func serveCases(ctx context.Context, device string, in io.Reader, out io.Writer) error {
	send := func(m message) {
		text, _ := json.Marshal(m) // a message holds only strings and numbers
		fmt.Fprintf(out, "\n%s%s\n", messagePrefix, text)
	}
	if err := runCases(ctx, device, in, send); err != nil {
		send(message{Failure: err.Error()})
		return err
	}
	send(message{Finished: true})
	return nil
}

func runCases(ctx context.Context, device string, in io.Reader, send func(message)) error {
	var names []string
	if err := json.NewDecoder(in).Decode(&names); err != nil {
		return err
	}
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name)
	}
	filter, err := regexp.Compile("^(" + strings.Join(names, "|") + ")$")
	if err != nil {
		return err
	}
	// Asking for a binary to keep makes some drivers compile a second time.
	dev, err := lockstep.Open(device, lockstep.CacheDir(""))
	if err != nil {
		return err
	}
	defer dev.Close()
	info := dev.Info()
	send(message{Opened: &conformance.Device{ID: info.ID, Name: info.Name, Driver: info.Driver, Kind: info.Kind, Unfit: info.Unfit, Emulated: info.Emulated}})
	if len(names) == 0 {
		return nil
	}
	_, err = conformance.Run(ctx, conformance.Options{Filter: filter, Observe: func(e conformance.Event) { send(message{Event: &e}) }}, dev)
	return err
}

// A crash is the end of a worker that had not finished.
type crash struct {
	status         *os.ProcessState
	output         string   // the last lines of its standard error
	running, ended []string // cases
}

// runWorker runs cases in a new worker and records their results. The crash is
// nil if the worker finished, or if there is an error.
func (s shard) runWorker(ctx context.Context, cases []string) (*crash, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	names, err := json.Marshal(cases)
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, self, "conform")
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), workerVariable+"="+s.device), bytes.NewReader(names), &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}

	var c crash
	var m message
	for lines := bufio.NewReader(stdout); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		text, ok := strings.CutPrefix(line, messagePrefix)
		var next message
		if !ok || json.Unmarshal([]byte(text), &next) != nil { // a crash can cut one short
			continue
		}
		switch m = next; {
		case m.Opened != nil:
			s.describe(*m.Opened)
		case m.Event == nil:
		case m.Event.Result == nil:
			c.running = append(c.running, m.Event.Case)
		default:
			c.running = slices.DeleteFunc(c.running, func(name string) bool { return name == m.Event.Case })
			c.ended = append(c.ended, m.Event.Case)
			s.record(m.Event.Case, *m.Event.Result)
		}
	}
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case m.Failure != "":
		return nil, errors.New(m.Failure)
	case m.Finished && err == nil:
		return nil, nil
	}
	c.status, c.output = cmd.ProcessState, lastLines(stderr.String())
	return &c, nil
}

// lastLines returns the last lines that a process wrote before Go's stack traces.
func lastLines(stderr string) string {
	const most = 10
	text, _, _ := strings.Cut(stderr, "\ngoroutine ")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-most, 0):], "\n")
}
