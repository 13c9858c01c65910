//go:build !linux

package testserver

import (
	"errors"
	"syscall"
)

// These only let the package compile: findProgram ends the test before any is called.

func childAttributes(bool) *syscall.SysProcAttr { return nil }

func stallTree(int) (func() error, error) { return nil, errors.ErrUnsupported }

func killTree(int) error { return errors.ErrUnsupported }
