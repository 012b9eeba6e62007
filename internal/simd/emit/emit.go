// Package emit lets one avo generator write a kernel for every vector width.
//
// A kernel package holds the line
//
//	//go:generate go run ./gen
//
// and its generator calls [Generate], which writes kernels_amd64.s and
// kernels_amd64.go. Most AVX instructions are spelt alike at each width, so
// generators call avo for them, on registers from [Width.Reg]; operands are in
// the order of Go's assembler, with the destination last.
package emit

import (
	"flag"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Vec is a vector register.
type Vec = reg.VecVirtual

// Width is a family of vector registers.
type Width struct {
	Name      string // ends the name of each kernel
	Lanes     int    // float32 values in a register
	Registers int    // how many can be live at once
}

// The widths that kernels are generated for.
var (
	AVX2   = Width{Name: "AVX2", Lanes: 8, Registers: 16}
	AVX512 = Width{Name: "AVX512", Lanes: 16, Registers: 32}
)

// Generate calls kernels once for each width, and writes the assembly and its
// declarations for package pkg to the current folder.
func Generate(pkg string, kernels func(w Width)) {
	const assembly = "kernels_amd64.s"
	for name, value := range map[string]string{"out": assembly, "stubs": "kernels_amd64.go", "pkg": pkg} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	kernels(AVX2)
	kernels(AVX512)
	build.Generate()
	checkRegisters(assembly)
}

// checkRegisters stops at an AVX2 kernel with over 16 live vectors, to which
// avo silently gives registers that only AVX-512 has.
func checkRegisters(path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	wide := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K[1-7])\b`)
	for _, function := range strings.Split(string(text), "\nTEXT ·")[1:] {
		name, _, _ := strings.Cut(function, "(")
		if register := wide.FindString(function); register != "" && strings.HasSuffix(name, AVX2.Name) {
			log.Fatalf("%s uses %s, which AVX2 lacks", name, register)
		}
	}
}

// Func starts the kernel name+w.Name, with a signature such as
// "func(dst, src []float32)". The kernel must not keep its pointers.
func (w Width) Func(name, signature string) {
	build.TEXT(name+w.Name, 0, signature)
	build.Pragma("noescape")
}

// Return ends a kernel.
func (Width) Return() {
	build.VZEROUPPER()
	build.RET()
}

// Bytes is the size of a register.
func (w Width) Bytes() int { return 4 * w.Lanes }

// Reg returns a new register with no value.
func (w Width) Reg() Vec {
	if w == AVX512 {
		return build.ZMM()
	}
	return build.YMM()
}

// Zero returns a new register of zeros.
func (w Width) Zero() Vec {
	v := w.Reg()
	w.Clear(v)
	return v
}

// Clear sets v to zero.
func (Width) Clear(v Vec) { build.VXORPS(v, v, v) }

// Load returns a new register with a copy of src, which need not be aligned.
func (w Width) Load(src operand.Op) Vec {
	v := w.Reg()
	build.VMOVUPS(src, v)
	return v
}

// Store writes v to dst, which need not be aligned.
func (Width) Store(v Vec, dst operand.Mem) { build.VMOVUPS(v, dst) }

// Broadcast returns a new register with the float32 at src, which is memory or
// an XMM register, in each lane.
func (w Width) Broadcast(src operand.Op) Vec {
	v := w.Reg()
	build.VBROADCASTSS(src, v)
	return v
}

// Const returns a new register with x in each lane.
func (w Width) Const(x float32) Vec { return w.Broadcast(Table(x)) }

// Add returns a+b in a new register. Here and below, b may be memory.
func (w Width) Add(a Vec, b operand.Op) Vec { return w.binary(build.VADDPS, a, b) }

// Sub returns a−b in a new register.
func (w Width) Sub(a Vec, b operand.Op) Vec { return w.binary(build.VSUBPS, a, b) }

// Mul returns a·b in a new register.
func (w Width) Mul(a Vec, b operand.Op) Vec { return w.binary(build.VMULPS, a, b) }

func (w Width) binary(instruction func(...operand.Op), a Vec, b operand.Op) Vec {
	v := w.Reg()
	instruction(b, a, v)
	return v
}

// FMA adds a·b to sum.
func (Width) FMA(sum, a Vec, b operand.Op) { build.VFMADD231PS(b, a, sum) }

// FNMA subtracts a·b from sum.
func (Width) FNMA(sum, a Vec, b operand.Op) { build.VFNMADD231PS(b, a, sum) }

// Horner sets p to p·x + c.
func (Width) Horner(p, x Vec, c operand.Op) { build.VFMADD213PS(c, x, p) }

// At is the address of the i-th vector after base.
func (w Width) At(base reg.Register, i int) operand.Mem {
	return operand.Mem{Base: base, Disp: i * w.Bytes()}
}
