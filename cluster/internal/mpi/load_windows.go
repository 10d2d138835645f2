package mpi

import (
	"errors"
	"runtime"
)

func load(string) (*library, error) { return nil, errors.New("no MPI is supported on Windows") }

func yield() { runtime.Gosched() }
