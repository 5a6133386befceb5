package logs

// This file reads just enough of Java's object serialisation to get at objects' fields.

const (
	javaMagic    = 0xACED0005
	firstHandle  = 0x7E0000
	maxJavaDepth = 64

	tagNull, tagReference, tagClass, tagObject, tagString = 0x70, 0x71, 0x72, 0x73, 0x74
	tagData, tagEnd, tagEnum                              = 0x77, 0x78, 0x7E
)

type (
	javaObject map[string]any
	javaEnd    struct{}
	javaField  struct {
		name string
		size int // 0 for an object
	}
	javaClass struct {
		fields []javaField
		custom bool // writes more after its fields, as collections do
		parent *javaClass
		depth  int
	}
)

type javaStream struct {
	*decoder
	handles []any
	objects []javaObject // every one, however deep it lay
}

func (s *javaStream) item(depth int) any {
	tag := s.fixed(0, 1)
	if depth > maxJavaDepth || s.err != nil {
		return s.damaged()
	}
	switch tag {
	case tagNull:
		return nil
	case tagEnd:
		return javaEnd{}
	case tagData:
		return s.bytes(s.fixed(0, 1))
	case tagString:
		s.handles = append(s.handles, s.javaText())
		return s.handles[len(s.handles)-1]
	case tagReference:
		if i := s.fixed(0, 4) - firstHandle; i >= 0 && i < int64(len(s.handles)) {
			return s.handles[i]
		}
	case tagClass:
		return s.class(depth)
	case tagEnum:
		s.item(depth + 1)
		s.handles = append(s.handles, nil)
		return s.item(depth + 1)
	case tagObject:
		class, _ := s.item(depth + 1).(*javaClass)
		object := javaObject{}
		s.handles, s.objects = append(s.handles, object), append(s.objects, object)
		s.fill(object, class, depth)
		return object
	}
	return s.damaged()
}

func (s *javaStream) damaged() any {
	if s.err == nil {
		s.err = errDamaged
	}
	return javaEnd{}
}

var primitiveSizes = map[int64]int{'B': 1, 'Z': 1, 'C': 2, 'S': 2, 'I': 4, 'F': 4, 'J': 8, 'D': 8}

func (s *javaStream) class(depth int) *javaClass {
	s.javaText()  // its name
	s.fixed(0, 8) // and version
	class, handle := &javaClass{custom: s.fixed(0, 1)&1 != 0}, len(s.handles)
	s.handles = append(s.handles, nil) // filled in last, so that a class cannot be its own parent
	for count := s.fixed(0, 2); count > 0 && s.err == nil; count-- {
		size := primitiveSizes[s.fixed(0, 1)]
		if class.fields = append(class.fields, javaField{s.javaText(), size}); size == 0 {
			s.item(depth + 1) // the field's type
		}
	}
	s.skipToEnd(depth)
	if class.parent, _ = s.item(depth + 1).(*javaClass); class.parent != nil {
		if class.depth = class.parent.depth + 1; class.depth > maxJavaDepth {
			s.damaged()
		}
	}
	s.handles[handle] = class
	return class
}

func (s *javaStream) fill(object javaObject, class *javaClass, depth int) {
	if class == nil || s.err != nil {
		return
	}
	s.fill(object, class.parent, depth)
	for _, field := range class.fields {
		if s.err != nil {
			return
		}
		if field.size > 0 {
			object[field.name] = s.fixed(0, field.size)
		} else {
			object[field.name] = s.item(depth + 1)
		}
	}
	if class.custom {
		s.skipToEnd(depth)
	}
}

func (s *javaStream) skipToEnd(depth int) {
	for ended := false; !ended; {
		_, ended = s.item(depth + 1).(javaEnd)
	}
}
