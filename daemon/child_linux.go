package daemon

import "syscall"

// DieWithParent has the kernel kill a child when flinkctl is killed.
func DieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
