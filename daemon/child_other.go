//go:build !linux

package daemon

import "syscall"

// DieWithParent does nothing where the kernel has no such feature.
func DieWithParent(*syscall.SysProcAttr) {}
