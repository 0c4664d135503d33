v:
  keys:
    "": 1
    .: 1
    _: 1
    "1": 1
    "9": 1
    "10": 1
    A: 1
    a: 1
    ? |-
      a
      b
    : 1
    a2: 1
    a02: 1
    a10: 1
    b-c: 1
    b.c: 1
    bc: 1
    f:x: 1
    k:{"a":"b"}: 1
    ? kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk
    : 1
    'word word word word word word word word word word word word word word word word word word word word ': 1
    "y": 1
  long:
    ? kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk
    : a:
      - 1
    ? llllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllllll
    : - 1
      - 2
  nested:
  - - 1
    - - 2
  - a:
    - b:
        c: |-
          x
          y
    d: {}
  - []
  - {}
  - null
  - true
  numbers:
  - 0
  - -1
  - 1.5
  - 1e+21
  - 1.5e-07
  - 1.2345675e+06
  - 9007199254740993
  strings:
  - ""
  - a
  - "yes"
  - "No"
  - "~"
  - "null"
  - "1"
  - "1.5"
  - "0x1f"
  - "1_0"
  - "1:30"
  - "2001-01-01"
  - "2001-01-01T10:00:00Z"
  - '- a'
  - -a
  - '?'
  - 'a: b'
  - a:b
  - 'a #b'
  - a#b
  - 'a:'
  - ' a'
  - 'a '
  - it's
  - '''a'''
  - '"a"'
  - '*'
  - '{}'
  - '---x'
  - é
  - "\U0001F600"
  - "a\tb"
  - "a b\x01"
  - a\b
  - |-
    a
    b
  - |
    a
  - |+
    a

  - |2+

  - |2-
     a
    b
  - |2-

    a
  - "a \nb"
  - |-
    a
     b

    c
  - "a\r\nb"
  - word word word word word word word word word word word word word word word word
    word word word word word word word word word word word word word word
  - 'word word word word word word word word word word word word word word word word
    word word word word word word word word word word word word word word '
  - "word word word word word word word word word word word word word word word word
    word word word word word word word word word word word word word word \t  x  \t
    \ x  \t  x  \t  x  \t  x  \t  x  \t  x  \t  x  \t  x  \t  x  \t  x  \t  x  "
  - xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx  y
    z
  - "1e3"
  - .
  - 10m
