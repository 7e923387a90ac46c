// Package wire reads protobuf without a schema.
package wire

import "google.golang.org/protobuf/encoding/protowire"

// Number tells the fields of a message apart.
type Number = protowire.Number

// Field is one occurrence of a field in a message.
type Field struct {
	Number Number
	// Bytes is a string, bytes or a message. Of any other type it is the encoding.
	Bytes []byte
	// Int is set for a varint.
	Int int64
}

// Message is the fields in the order of their encoding.
type Message []Field

// Parse splits a message into its fields, which share its memory.
func Parse(data []byte) (Message, error) {
	var message Message
	for len(data) > 0 {
		number, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		_, _, tagLength := protowire.ConsumeTag(data)
		field := Field{Number: number, Bytes: data[tagLength:length]}
		switch kind {
		case protowire.BytesType:
			field.Bytes, _ = protowire.ConsumeBytes(field.Bytes)
		case protowire.VarintType:
			value, _ := protowire.ConsumeVarint(field.Bytes)
			field.Int = int64(value)
		}
		message = append(message, field)
		data = data[length:]
	}
	return message, nil
}

// Get is the zero Field if the message has none of that number.
func (m Message) Get(number Number) Field {
	for _, field := range m {
		if field.Number == number {
			return field
		}
	}
	return Field{}
}

// AppendBytes adds a string, bytes or a message.
func AppendBytes(message []byte, number Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

// AppendInt adds a varint.
func AppendInt(message []byte, number Number, value int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, number, protowire.VarintType), uint64(value))
}
