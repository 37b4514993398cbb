// The terms in which the generated files beside this one state what the bindings assume.

#pragma once

// HIP's templates would make overloads of its C functions.
#define __HIP_DISABLE_CPP_FUNCTIONS__

#include <cstddef>
#include <string_view>
#include <type_traits>

template <std::size_t bytes> struct Signed;
template <std::size_t bytes> struct Unsigned;
template <std::size_t bytes> struct Float;
template <class Pattern, std::size_t count> struct Array;
struct Anything;

template <class Pattern, class Type> struct Match : std::is_same<Pattern, Type> {};
template <class Pattern, class Type> constexpr bool matches = Match<Pattern, std::remove_cv_t<Type>>::value;

// The sign of an enum or a `char` is the compiler's choice.
template <class Type, std::size_t bytes, bool is_signed> constexpr bool is_integer() {
    if constexpr (std::is_enum_v<Type> || std::is_same_v<Type, char>) return sizeof(Type) == bytes;
    else if constexpr (std::is_integral_v<Type>) return sizeof(Type) == bytes && std::is_signed_v<Type> == is_signed;
    else return false;
}

template <std::size_t bytes, class Type> struct Match<Signed<bytes>, Type> : std::bool_constant<is_integer<Type, bytes, true>()> {};
template <std::size_t bytes, class Type> struct Match<Unsigned<bytes>, Type> : std::bool_constant<is_integer<Type, bytes, false>()> {};
template <> struct Match<Float<4>, float> : std::true_type {};
template <> struct Match<Float<8>, double> : std::true_type {};
template <class Type> struct Match<Anything, Type> : std::true_type {};
template <class Pattern, class Type> struct Match<Pattern*, Type*> : std::bool_constant<matches<Pattern, Type>> {};
template <class Pattern, class Type, std::size_t count>
struct Match<Array<Pattern, count>, Type[count]> : std::bool_constant<matches<Pattern, Type>> {};

template <class Result, class... Patterns> struct Signature {
    template <class Returned, class... Types> static constexpr bool is_of(Returned (*)(Types...)) {
        if constexpr (sizeof...(Patterns) != sizeof...(Types)) return false;
        else return matches<Result, Returned> && (matches<Patterns, Types> && ...);
    }
};

#define EXPANDED(name) #name

#define ENUM(name) static_assert(std::is_enum_v<name> && sizeof(name) == 4, #name)
#define MEMBER(owner, name, value) static_assert(std::is_same_v<decltype(name), owner> && name == value, #name)
#define CONSTANT(name, value) static_assert(name == value, #name)
#define STRUCT(name, bytes, alignment) static_assert(sizeof(name) == bytes && alignof(name) == alignment, #name)
#define FIELD(owner, name, offset, ...) \
    static_assert(offsetof(owner, name) == offset && matches<__VA_ARGS__, decltype(owner::name)>, #owner "::" #name)
// Were the name a macro, the header would be speaking of another symbol than the one that is loaded.
#define FUNCTION(name, ...) \
    static_assert(std::string_view(#name) == EXPANDED(name) && Signature<__VA_ARGS__>::is_of(&name), #name)
