package casatable

import (
	"errors"
	"fmt"
)

// ErrDamaged marks a table that is cut short or contradicts itself.
var ErrDamaged = errors.New("the table is damaged or incomplete")

const announcesMore = "announces more than it holds"

func damaged(what, fault string) error {
	return fmt.Errorf("%w: %s %s; copy or unpack the whole folder again", ErrDamaged, what, fault)
}

// UnsupportedError names a valid form of table that is not read. It matches errors.ErrUnsupported.
type UnsupportedError struct {
	// Form is casacore's name: RefTable, ConcatTable, MultiFile, or a storage manager's.
	Form string
	// Column is the one that the storage manager holds.
	Column string
}

func (e *UnsupportedError) Error() string {
	if e.Column == "" {
		return fmt.Sprintf("the table is a %q", e.Form)
	}
	return fmt.Sprintf("column %s is stored by %q", e.Column, e.Form)
}

// Is reports whether target is errors.ErrUnsupported.
func (e *UnsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }
