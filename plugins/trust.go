package plugins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

var errUntrusted = errors.New("others can write to it")

// executable is flinkctl's own path, without links.
var executable = sync.OnceValue(func() string {
	path, _ := os.Executable()
	path, _ = filepath.EvalSymlinks(path)
	return path
})

// checkTrusted refuses a file that another account could change, or could swap by way of a directory
// or a link that leads to it.
func checkTrusted(path string) error {
	if _, err := os.Stat(path); err != nil { // which also rules out a loop of links
		return err
	}
	return checkWayTo(path, 0)
}

// checkWayTo checks path, which is that many levels above the file, and all above it.
func checkWayTo(path string, levels int) error {
	parent := filepath.Dir(path)
	if parent != path {
		if err := checkWayTo(parent, levels+1); err != nil {
			return err
		}
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	stat, mode := info.Sys().(*syscall.Stat_t), info.Mode()
	switch {
	case !isTrustedOwner(stat.Uid):
		return fmt.Errorf("%s belongs to the account %d, so %w", path, stat.Uid, errUntrusted)
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err == nil && !filepath.IsAbs(target) {
			parent, err = filepath.EvalSymlinks(parent)
			target = filepath.Join(parent, target)
		}
		if err != nil {
			return err
		}
		return checkWayTo(filepath.Clean(target), levels)
	case mode&fs.ModeSticky != 0 && levels > 2: // as in /tmp, where others can add entries but not replace ours
	case mode&0o002 != 0 || mode&0o020 != 0 && !isPrivateGroup(stat.Gid):
		return fmt.Errorf("%s has the mode %o, so %w (chmod go-w stops that)", path, mode.Perm(), errUntrusted)
	}
	return nil
}

// isTrustedOwner includes whoever owns flinkctl itself, and so can run anything as its users already.
func isTrustedOwner(uid uint32) bool {
	if uid == 0 || int(uid) == os.Geteuid() {
		return true
	}
	info, err := os.Stat(executable())
	return err == nil && info.Sys().(*syscall.Stat_t).Uid == uid
}

// isPrivateGroup recognises the one-member groups with which many systems pair a umask of 002.
func isPrivateGroup(gid uint32) bool {
	account, err := user.Current()
	if err != nil || gid == 0 || account.Gid != strconv.Itoa(int(gid)) {
		return false
	}
	group, err := user.LookupGroupId(account.Gid)
	return err == nil && group.Name == account.Username
}
