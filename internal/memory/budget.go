package memory

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// Bytes is an amount of memory.
type Bytes int64

// The decimal units.
const (
	MB Bytes = 1e6
	GB Bytes = 1e9
)

// String gives three digits, in MB or GB.
func (b Bytes) String() string {
	if b < GB-MB/2 {
		return fmt.Sprintf("%.3g MB", float64(b)/float64(MB))
	}
	return humanize.FtoaWithDigits(math.Round(float64(b)/float64(10*MB))/100, 2) + " GB"
}

// MarshalText gives the exact amount, as UnmarshalText reads it.
func (b Bytes) MarshalText() ([]byte, error) {
	if b < GB {
		return []byte(strconv.FormatFloat(float64(b)/float64(MB), 'f', -1, 64) + "MB"), nil
	}
	return []byte(strconv.FormatFloat(float64(b)/float64(GB), 'f', -1, 64) + "GB"), nil
}

// UnmarshalText reads an amount with a decimal or a binary unit, such as 2GB or
// 1.5 GiB. A comma could mean two things, and so could no unit.
func (b *Bytes) UnmarshalText(text []byte) error {
	amount, err := humanize.ParseBytes(string(text))
	if err != nil || amount == 0 || amount > math.MaxInt64/4 || !strings.ContainsFunc(string(text), unicode.IsLetter) || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not an amount of memory with a unit, such as 500MB or 1.5GB", text)
	}
	*b = Bytes(amount)
	return nil
}

// DefaultBudget is three quarters of what the machine has, or of what the
// process's control group allows if that is less.
var DefaultBudget = sync.OnceValue(func() Bytes { return budgetUnder(memlimit.FromSystem, memlimit.FromCgroup) })

func budgetUnder(limits ...memlimit.Provider) Bytes {
	least := uint64(math.MaxInt64 / 4)
	for _, limit := range limits {
		if bytes, err := limit(); err == nil && bytes > 0 { // otherwise there is none
			least = min(least, bytes)
		}
	}
	return Bytes(least / 4 * 3)
}
