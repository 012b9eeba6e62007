package memory

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func newTestCache(t *testing.T, window Bytes) (*Cache, string) {
	folder := t.TempDir()
	if inMemory(folder) {
		t.Skip("the temporary folder is in memory")
	}
	c, err := NewCache(folder, window)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, folder
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

func TestCachedValuesOutliveTheirPages(t *testing.T) {
	before, known := mappedBytes()
	c, folder := newTestCache(t, MB)
	values, err := MakeIn[int32](c, 8<<20)
	if err != nil {
		t.Fatal(err)
	}
	for i := range values {
		values[i] += int32(i)
	}
	eventually(t, "the pages left the process", func() bool {
		now, _ := mappedBytes()
		return !known || now < before+8*MB
	})
	for i, v := range values {
		if v != int32(i) {
			t.Fatalf("value %d is %d", i, v)
		}
	}
	if entries, _ := os.ReadDir(folder); len(entries) > 0 && runtime.GOOS != "windows" {
		t.Errorf("a kill would leave %v behind", entries)
	}
	if CacheOf(values[5:]) != c || CacheOf(make([]int32, 5)) != nil {
		t.Error("CacheOf confuses the cache and the heap")
	}
	if c.Close(); CacheOf(values) != nil {
		t.Error("a closed cache still holds values")
	}
}

func TestValuesGoWithTheirOwner(t *testing.T) {
	c, _ := newTestCache(t, GB)
	values, err := MakeFor[byte](new([100]int), c, 1000)
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the values were freed", func() bool {
		runtime.GC()
		return CacheOf(values) == nil
	})
}

func TestACacheThatCannotGrowSaysWhy(t *testing.T) {
	c, folder := newTestCache(t, GB)
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	if _, err := MakeIn[byte](c, 5e6); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "5 MB more of them cannot be cached in "+folder) {
		t.Errorf("got %v", err)
	}
}

func TestBytesAsText(t *testing.T) {
	for text, want := range map[string]Bytes{"2GB": 2e9, "2 g": 2e9, "1.5GiB": 3 << 29, "500mb": 5e8, "2": 0, "1,5GB": 0, "-1GB": 0, "0GB": 0, "lots": 0, "99EB": 0} {
		var got, again Bytes
		if err := got.UnmarshalText([]byte(text)); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %d and %v, want %d", text, got, err, want)
		}
		if written, _ := want.MarshalText(); want > 0 && (again.UnmarshalText(written) != nil || again < want-1 || again > want) {
			t.Errorf("%d is written as %s, which reads as %d", want, written, again)
		}
	}
	if got := (1234567 * Bytes(1000)).String() + ", " + Bytes(61.7e6).String(); got != "1.23 GB, 61.7 MB" {
		t.Errorf("got %s", got)
	}
}

func TestBudgetFollowsTheTightestLimit(t *testing.T) {
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	if got := budgetUnder(memlimit.Limit(16e9), memlimit.Limit(4e9)); got != 3*GB {
		t.Errorf("under a control group of 4 GB, the budget is %v", got)
	}
	if got := budgetUnder(memlimit.Limit(16e9), none); got != 12*GB {
		t.Errorf("on a machine of 16 GB, the budget is %v", got)
	}
}

func TestLoansDoNotOverlap(t *testing.T) {
	var loans [5]Loan
	var held [5][]byte
	for step := range 200 {
		k := step * step % 7 % len(loans)
		loans[k].Return()
		held[k] = Borrow[byte](&loans[k], step*7919%5000)
		for i := range held[k] {
			held[k][i] = byte(k)
		}
		Trim()
		for k, values := range held {
			if strings.Trim(string(values), string(rune(k))) != "" {
				t.Fatalf("step %d changed loan %d", step, k)
			}
		}
	}
	for k := range loans {
		loans[k].Return()
	}
	if Trim(); len(pool.regions) > 0 {
		t.Error("the pool keeps memory that nobody uses")
	}
}
