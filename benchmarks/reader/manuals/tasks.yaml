# Training tasks on the manuals in Debian 12 packages. Queries, columns and rules are model-written.
#
# A manual's `folder` is under usr/share. `start` is index.html, and `key` the first column, unless given.
# A task's labelling rule is:
#
#   pages    Globs, with spaces between them.
#   links    A selector of links on those pages. If given, the pages behind the links are read instead.
#   records  A selector. Without it, each page is one record.
#   where    A value that a record must have.
#   at       A column's value. Records without a key are dropped.
#
# A value is a path, or [path, regular expression], of which the first group is kept. A path is steps from
# the record, joined by " | ": a selector, "." (itself), ".." (parent), "+" or "-" (next or previous
# element), or "/" (the page). It may end in @attribute.

# Javadoc
- package: libcommons-codec-java-doc
  version: '1.15-1'
  folder: doc/libcommons-codec-java/api
  tasks:
    codec-language-classes:
      kind: detail
      query: Classes in org.apache.commons.codec.language, with what each one extends
      pages: org/apache/commons/codec/language/package-summary.html
      links: .typeSummary th a
      columns:
        class: {at: &javadoc-name [h2.title, '^\w+ ([\w.]+)']}
        extends: {description: Its direct superclass, at: &javadoc-parent [.description pre, 'extends (?:[a-z.]+\.)?(\w+)']}
    codec-binary-classes:
      kind: detail
      query: Make a table of the classes in the binary package (Base32, Hex and so on) and their parent classes.
      pages: org/apache/commons/codec/binary/package-summary.html
      links: .typeSummary th a
      columns:
        Name: {at: *javadoc-name}
        Parent: {description: The class that it extends, at: *javadoc-parent}
    codec-base64-methods:
      kind: search
      query: What methods does the Base64 class declare?
      pages: org/apache/commons/codec/binary/Base64.html
      records: .memberSummary tr[id]
      columns:
        method: {description: Name and parameters, at: th}
        modifier_and_type: {at: .colFirst}
        summary: {at: .colLast}
- package: libcommons-collections3-java-doc
  version: '3.2.2-2'
  folder: doc/libcommons-collections3-java/api
  tasks:
    collections-bags:
      kind: detail
      query: I need every class of the bag package, its superclass and the release it first appeared in.
      pages: org/apache/commons/collections/bag/package-summary.html
      links: .typeSummary th a
      columns:
        Class: {at: *javadoc-name}
        Superclass: {at: *javadoc-parent}
        Since: {at: &javadoc-since ['.description dt:has(span:lexbor-contains("Since")) + dd', '(.*)']}
    collections-buffers:
      kind: detail
      query: commons collections buffer implementations
      pages: org/apache/commons/collections/buffer/package-summary.html
      links: .typeSummary th a
      columns:
        name: {at: *javadoc-name}
        first_release: {description: The version that introduced the class, at: *javadoc-since}
    collections-list-iterators:
      kind: filter
      query: Classes of the iterators package with List in their name
      pages: org/apache/commons/collections/iterators/package-summary.html
      records: .typeSummary tr
      where: [th a, '(List)']
      columns:
        class: {at: th a}
        description: {at: td}
- package: junit4-doc
  version: '4.13.2-3'
  folder: doc/junit4/api
  tasks:
    junit-runner-model:
      kind: detail
      query: All types in org.junit.runners.model (classes, interfaces and exceptions) and the JUnit version that added them
      pages: org/junit/runners/model/package-summary.html
      links: .typeSummary th a
      columns:
        type_name: {description: Without type parameters, at: *javadoc-name}
        since: {at: *javadoc-since}
    junit-deprecated-methods:
      kind: search
      query: deprecated JUnit methods and what to use instead
      pages: deprecated-list.html
      records: 'a#method + ul tr:has(td)'
      columns:
        method: {at: th}
        advice: {at: td}

# AsciiDoc
- package: git-doc
  version: '1:2.39.5-0+deb12u3'
  folder: doc/git-doc
  tasks:
    git-interrogation:
      kind: detail
      query: Git's low-level interrogation commands with their usage lines
      pages: git.html
      links: '#_interrogation_commands + div dt a'
      columns:
        command: {at: &git-name ['#header p', '^(\S+) - ']}
        purpose: {at: ['#header p', ' - (.*)']}
        synopsis: {description: The whole synopsis section, at: '#_synopsis | +'}
    git-manipulation:
      kind: detail
      query: Which git commands are low-level manipulation commands, and how is each invoked?
      pages: git.html
      links: '#_manipulation_commands + div dt a'
      columns:
        name: {at: *git-name}
        usage: {at: '#_synopsis | +'}
    git-helpers:
      kind: detail
      query: internal helper commands + synopsis
      pages: git.html
      links: '#_internal_helper_commands ~ .dlist dt a'
      columns:
        helper: {description: The command's name, at: *git-name}
        synopsis: {at: '#_synopsis | +'}
    git-guides:
      kind: records
      query: git guides
      pages: git.html
      records: '#_guides + div dt'
      columns:
        guide: {at: .}
        about: {at: +}

# Doxygen
- package: libglfw3-doc
  version: '3.3.8-1'
  folder: doc/libglfw3-dev/html
  tasks:
    glfw-errors:
      kind: search
      query: GLFW error codes
      pages: group__errors.html
      records: '.memberdecls:has(#define-members) tr[class^=memitem]'
      columns:
        name: {at: .memItemRight a}
        value: {at: [.memItemRight, ' (.*)']}
        meaning: {at: &doxygen-brief ['+ | .mdescRight', '(.*?)(?: More\.\.\.)?$']}
    glfw-monitor-functions:
      kind: records
      query: List the functions in the monitor reference, with return type and a one-line description.
      pages: group__monitor.html
      records: &doxygen-functions '.memberdecls:has(a[name=func-members]) tr[class^=memitem]'
      columns:
        function: {at: .memItemRight a}
        returns: {description: The C return type, at: .memItemLeft}
        description: {at: *doxygen-brief}
- package: libflac-doc
  version: '1.4.2+ds-2'
  folder: doc/libflac-doc/api
  tasks:
    flac-decoder-states:
      kind: search
      query: What states can the C stream decoder be in (FLAC__StreamDecoderState)?
      pages: group__flac__stream__decoder.html
      records: '.memitem:has(.memname a:lexbor-contains("FLAC__StreamDecoderState")) .fieldtable tr'
      columns:
        state: {at: .fieldname}
        explanation: {at: .fielddoc}
    flac-metadata-objects:
      kind: detail
      query: The FLAC++ metadata object classes, with the first paragraph of each one's detailed description
      pages: group__flacpp__metadata__object.html
      links: '.memberdecls:has(#nested-classes) .memItemRight > a.el'
      columns:
        class: {description: The qualified name, at: [.headertitle .title, '^(\S+)']}
        description: {at: .textblock p}
    flac-level2-iterator:
      kind: filter
      query: Functions of the C metadata level 2 interface that start with FLAC__metadata_iterator
      pages: group__flac__metadata__level2.html
      records: *doxygen-functions
      where: [.memItemRight a, '^(FLAC__metadata_iterator)']
      columns:
        function: {at: .memItemRight a}
        return type: {at: .memItemLeft}
- package: libgpiod-doc
  version: '1.6.3-1'
  folder: doc/libgpiod-dev/html
  start: modules.html
  tasks:
    gpiod-chip-functions:
      kind: records
      query: libgpiod C functions for GPIO chip operations
      pages: group__chips.html
      records: *doxygen-functions
      columns:
        name: {at: .memItemRight a}
        brief: {description: What it does in a sentence, at: *doxygen-brief}

# gtk-doc and gi-docgen
- package: libgraphene-doc
  version: '1.10.8-1'
  folder: gtk-doc/html/graphene
  tasks:
    graphene-quaternion:
      kind: records
      query: Graphene quaternion functions and the version each was added in
      pages: graphene-Quaternion.html
      records: '.refsect1:has(> a[name$=functions_details]) > .refsect2'
      columns:
        function: {at: [h3, '^(\w+)']}
        since: {at: [.since, 'Since: (.*)']}
    graphene-box-getters:
      kind: filter
      query: Box functions whose name begins with graphene_box_get
      pages: graphene-Box.html
      records: tr:has(> .function_name)
      where: [.function_name a, '^(graphene_box_get)']
      columns:
        name: {at: .function_name a}
        return_type: {at: .function_type}
- package: libgrilo-0.3-doc
  version: '0.3.15-1'
  folder: doc/libgrilo-0.3-doc/html/grilo
  tasks:
    grilo-source-properties:
      kind: table
      query: GObject properties of GrlSource
      pages: GrlSource.html
      records: tr:has(> .property_name)
      columns:
        property: {at: .property_name}
        type: {at: .property_type}
        access: {description: Whether it can be read or written, at: .property_flags}
- package: libjson-glib-doc
  version: '1.6.6-1'
  folder: doc/json-glib-1.0
  tasks:
    json-glib-reader:
      kind: detail
      query: Instance methods of JsonReader with their C declarations
      pages: method.Reader.*.html
      columns:
        method: {description: The C name, at: &gi-name [.declaration pre, '(\w+) \(']}
        declaration: {at: .declaration pre}
        since: {at: &gi-since ['#main', 'Available since: ?(\d[\d.]*\d)']}
    json-glib-builder:
      kind: detail
      query: What does each method of the Builder class return?
      pages: method.Builder.*.html
      columns:
        function: {at: *gi-name}
        return_type: {description: As in the C declaration, at: [.declaration pre, '(.*?) ?\w+ \(']}
    json-glib-array-getters:
      kind: filter
      query: JsonArray methods starting with json_array_get
      pages: method.Array.get*.html
      columns:
        name: {at: *gi-name}
        summary: {description: First paragraph of the description, at: .description .docblock p}
- package: libgdk-pixbuf2.0-doc
  version: '2.42.10+dfsg-1+deb12u4'
  folder: doc/libgdk-pixbuf2.0-doc/html/gdk-pixbuf
  tasks:
    pixbuf-constructors:
      kind: detail
      query: all the constructors of the Pixbuf class
      pages: ctor.Pixbuf.*.html
      columns:
        constructor: {at: *gi-name}
        prototype: {description: The full C declaration, at: .declaration pre}
        available_since: {at: *gi-since}
    pixbuf-format:
      kind: detail
      query: PixbufFormat instance methods
      pages: method.PixbufFormat.*.html
      columns:
        name: {at: *gi-name}
        c_declaration: {at: .declaration pre}
    pixbuf-properties:
      kind: detail
      query: Give me the properties of GdkPixbuf.Pixbuf, with their C type and whether they are construct-only.
      pages: property.Pixbuf.*.html
      columns:
        Property: {at: ['#main h1', ':(.*)']}
        C type: {at: '.description td:lexbor-contains("Type:") | +'}
        Construct only: {type: boolean, at: '.flags td:lexbor-contains("Construct only") | +'}

# Hand-written
- package: libogg-dev
  version: '1.3.5-3'
  folder: doc/libogg-dev/html/libogg
  tasks:
    ogg-bitpacking:
      kind: detail
      query: bitpacking functions in the libogg API reference, with prototypes
      pages: reference.html
      links: 'a[href^=oggpack_]:not([href^=oggpack_buffer])'
      columns:
        function: {at: h1}
        prototype: {at: pre}
    ogg-decoding:
      kind: detail
      query: For each decoding-related function, tell me the header that declares it and its C signature.
      pages: decoding.html
      links: 'table[border="1"] td:first-child a'
      columns:
        name: {at: h1}
        header: {description: The include file, at: [h1 + p, 'declared in "?([\w/.]+)']}
        signature: {at: pre}
- package: libao-dev
  version: '1.2.2+20180113-1.1'
  folder: doc/libao-dev/html
  tasks:
    ao-plugin-functions:
      kind: detail
      query: Functions that a libao plugin has to implement
      pages: ao_plugin_*.html
      columns:
        function: {at: h1}
        declaration: {description: C prototype, at: pre}
- package: postfix-doc
  version: '3.7.11-0+deb12u1'
  folder: doc/postfix/html
  tasks:
    postfix-daemons:
      kind: records
      query: manual pages of the Postfix daemon processes
      pages: postfix-manuals.html
      records: 'h2:lexbor-contains("Daemon processes") + ul li'
      columns:
        page: {at: [., '^(.*\(8\)),']}
        role: {description: What the daemon is for, at: [., '.*\(8\), (.*)']}
    postfix-table-types:
      kind: search
      query: Which lookup table types does Postfix support?
      pages: DATABASE_README.html
      records: 'h2:has(a[name=types]) ~ blockquote > dl > dt'
      columns:
        type: {at: b}
        description: {at: +}
- package: ruby-rmagick-doc
  version: '4.2.3-2+deb12u1'
  folder: doc/ruby-rmagick-doc/html
  tasks:
    rmagick-gravity:
      kind: search
      query: RMagick GravityType constants
      pages: constants.html
      records: '#GravityType + p + dl > dt'
      columns:
        constant: {at: .}
        effect: {at: +}
- package: lua-socket-dev
  version: '3.1.0-1+b1'
  folder: doc/lua-socket-dev/docs
  tasks:
    luasocket-ltn12:
      kind: records
      query: Filters, pumps, sinks and sources of the LTN12 module
      pages: ltn12.html
      records: p.name
      columns:
        call: {description: The function with its arguments, at: .}
        what it does: {description: The first paragraph, at: +}

# LDoc, YARD, RDoc and Pod
- package: lua-posix-dev
  version: '33.4.0-3+b1'
  folder: doc/lua-posix-dev/doc
  tasks:
    luaposix-stat:
      kind: table
      query: posix.sys.stat functions
      pages: modules/posix.sys.stat.html
      records: &ldoc-functions 'h2:has(a[href="#Functions"]) + table tr'
      columns:
        function: {description: Name only, at: [.name, '^(\w+)']}
        summary: {at: .summary}
    luaposix-unistd-getters:
      kind: filter
      query: Which functions in posix.unistd start with "get"?
      pages: modules/posix.unistd.html
      records: *ldoc-functions
      where: [.name, '^(get)']
      columns:
        signature: {at: .name}
        description: {at: .summary}
- package: ruby-mocha-doc
  version: '1.16.1-1'
  folder: doc/ruby-mocha/docs
  tasks:
    mocha-matchers:
      kind: detail
      query: Mocha's parameter matcher classes and the source file each is defined in
      pages: Mocha/ParameterMatchers.html
      links: .children a
      columns:
        class: {description: Full name with its modules, at: [h1, ': (\S+)']}
        file: {at: ['.box_info dt:lexbor-contains("Defined in") | +', '(\S+)']}
        overview: {at: .docstring p}
    mocha-expectation:
      kind: records
      query: methods I can call on an Expectation
      pages: Mocha/Expectation.html
      records: ul.summary > li
      columns:
        method: {at: strong}
        summary: {at: .summary_desc}
- package: lintian
  version: '2.116.3+deb12u1'
  folder: doc/lintian/api.html
  tasks:
    lintian-authorities:
      kind: detail
      query: The modules under Lintian::Data::Authority and what each is for
      pages: Lintian/Data/Authority/*.html
      columns:
        module: {at: &pod-name ['#NAME | +', '^(\S+)']}
        abstract: {description: The short text after the name, at: &pod-abstract ['#NAME | +', ' -+ (.*)']}
    lintian-test-modules:
      kind: detail
      query: Perl modules in the Test namespace
      pages: Test/**/*.html
      columns:
        name: {at: *pod-name}
        purpose: {at: *pod-abstract}

# Haddock, odoc and ocamldoc
- package: libghc-parser-combinators-doc
  version: '1.3.0-1'
  folder: doc/libghc-parser-combinators-doc/html
  tasks:
    combinators-monad:
      kind: records
      query: Everything exported by Control.Monad.Combinators, with type signatures
      pages: Control-Monad-Combinators.html
      records: '#interface > .top > p.src'
      columns:
        name: {at: .def}
        type: {description: What follows the double colon, at: [., ':: (.*?)(?: infix[lr]? \d)?(?: Source)? ?#$']}
- package: libghc-optparse-applicative-doc
  version: '0.16.1.0-1'
  folder: doc/libghc-optparse-applicative-doc/html
  tasks:
    optparse-modules:
      kind: detail
      query: modules of optparse-applicative with their Safe Haskell status and language
      pages: index.html
      links: '#module-list a'
      columns:
        module: {at: '#module-header .caption'}
        safe_haskell: {at: '.info th:lexbor-contains("Safe Haskell") | +'}
        language: {at: '.info th:lexbor-contains("Language") | +'}
- package: libcalendar-ocaml-doc
  version: '3.0.0-1'
  folder: doc/libcalendar-ocaml/_html
  tasks:
    calendar-time:
      kind: records
      query: Values of the module CalendarLib.Time and their types
      pages: calendar/CalendarLib/Time/index.html
      records: .spec.value
      columns:
        value: {at: [code, '^val (\S+)']}
        type: {description: The OCaml type, at: [code, ' : (.*)']}
- package: libbatteries-ocaml-doc
  version: '3.6.0-1'
  folder: doc/libbatteries-ocaml-doc/html/api
  tasks:
    batteries-deque:
      kind: records
      query: I'm looking for the functions and values of Batteries' double-ended queue module, BatDeque.
      pages: BatDeque.html
      records: pre:has(> span[id^=VAL])
      columns:
        name: {at: [span, '^val (.*)']}
        signature: {description: Its type, at: code.type}

# Sphinx and MkDocs
- package: libtiff-doc
  version: '4.5.0-6+deb12u5'
  folder: doc/libtiff-doc/manual
  tasks:
    tiff-tools:
      kind: detail
      query: LibTIFF command-line tools and their synopsis
      pages: tools/*.html
      columns:
        tool: {at: .body h1}
        synopsis: {at: '.body p:has(> strong)'}
    tiff-4-releases:
      kind: detail
      query: The 4.x releases of libtiff, each with the version that came before it
      pages: releases/v4.*.html
      columns:
        version: {at: [.body h1, '(v\d\S*)']}
        previous_version: {at: ['.body td:has(p:lexbor-contains("Previous Version")) | +', '(\S+)']}
- package: python-requests-doc
  version: '2.28.1+dfsg-1'
  folder: doc/python-requests-doc/html
  tasks:
    requests-2015:
      kind: filter
      query: Requests versions released in 2015
      pages: community/updates.html
      records: '#release-history h2'
      where: [., '\((2015)-']
      columns:
        version: {at: [., '^(\S+)']}
        released: {type: date, at: &bracketed-date [., '\((\d{4}-\d\d-\d\d)\)']}
- package: python-click-doc
  version: '8.1.3-2'
  folder: doc/python-click-doc/html
  tasks:
    click-exceptions:
      kind: search
      query: What exceptions does Click define?
      pages: api.html
      records: '#exceptions > dl'
      columns:
        exception: {at: .descname}
        raised_when: {description: First paragraph of its documentation, at: dd p}
- package: mkdocs-doc
  version: '1.4.2+dfsg-2'
  folder: doc/mkdocs/html
  tasks:
    mkdocs-recent-releases:
      kind: filter
      query: MkDocs releases since 2020
      pages: about/release-notes.html
      records: h2[id^=version-]
      where: [., '\((202\d)-']
      columns:
        release: {description: The version number, at: [., '^Version (\S+)']}
        date: {type: date, at: *bracketed-date}
- package: python-markdown-doc
  version: '3.4.1-2+deb12u1'
  folder: doc/python-markdown-doc/docs
  tasks:
    markdown-extensions:
      kind: table
      query: officially supported extensions
      pages: extensions/index.html
      records: tbody tr
      columns:
        extension: {at: td}
        entry point: {at: td:nth-child(2)}
        module: {description: The dotted import path, at: td:nth-child(3)}

# Texinfo and DocBook
- package: libgcrypt20-doc
  version: '1.10.1-3+deb12u1'
  folder: doc/libgcrypt20-doc/html
  tasks:
    gcrypt-hashes:
      kind: search
      query: Hash algorithms available in Libgcrypt
      pages: Available-hash-algorithms.html
      records: body > div > dl > dt
      columns:
        constant: {at: code}
        notes: {description: What the manual says about it, at: +}
    gcrypt-mpi-bits:
      kind: records
      query: functions for bit manipulation of MPIs
      pages: Bit-manipulations.html
      records: dl.def > dt
      columns:
        function: {at: strong}
        return_type: {at: em}
        description: {at: +}
- package: valgrind
  version: '1:3.19.0-1'
  folder: doc/valgrind/html
  tasks:
    valgrind-massif-options:
      kind: search
      query: Massif's command-line options and their defaults
      pages: ms-manual.html
      records: 'a[name="ms.opts.list"] + dl > dt'
      columns:
        option: {description: Without its argument, at: [., '(--[\w-]+)']}
        default: {at: [., '\[default: (.*?)\]']}
- package: mutt
  version: '2.2.12-0.1~deb12u2'
  folder: doc/mutt/html
  tasks:
    mutt-editor-keys:
      kind: table
      query: most common line editor keys in mutt
      pages: gettingstarted.html
      records: '#tab-keys-editor ~ div tbody tr'
      columns:
        key: {at: td}
        function: {at: td:nth-child(2)}
        action: {at: td:nth-child(3)}
    mutt-compose-attach:
      kind: filter
      query: Functions in the default compose menu bindings whose description mentions "attachment"
      pages: reference.html
      records: '#tab-compose-bindings ~ div tbody tr'
      where: [td:nth-child(3), '(attachment)']
      columns:
        function: {at: td}
        description: {at: td:nth-child(3)}

# Other languages
- package: udo-doc-de
  version: '6.4.1-6'
  folder: doc/udo-doc-de/html
  language: de
  tasks:
    udo-befehle-b:
      kind: detail
      query: Alle UDO-Befehle mit B aus dem Befehlsindex, mit Kurzbeschreibung und Syntax
      pages: _f003.html
      links: ul.content a
      columns:
        Befehl: {at: h1}
        Kurzbeschreibung: {description: Die Zeile unter der Überschrift, at: h1 + p}
        Syntax: {at: &udo-syntax 'td:lexbor-contains("Syntax:") | +'}
    udo-commands-h:
      kind: detail
      query: UDO commands under H in the command index, with their type and position
      pages: _f009.html
      links: ul.content a
      columns:
        command: {at: h1}
        type_and_position: {at: &udo-type 'td:lexbor-contains("Position:") | +'}
    udo-befehle-t:
      kind: detail
      query: Befehlsindex T
      pages: _f011.html
      links: ul.content a
      columns:
        Kommando: {at: h1}
        Typ: {description: Typ und Position, at: *udo-type}
        Schreibweise: {description: Die Syntax des Befehls, at: *udo-syntax}
- package: doublecmd-help-ru
  version: '1.0.10-1'
  folder: doublecmd/doc/ru
  language: ru
  tasks:
    doublecmd-viewer-keys:
      kind: table
      query: Горячие клавиши встроенного просмотрщика
      pages: shortcuts.html
      records: 'div:has(> h2 > a[name=viewer]) tr'
      columns:
        клавиша: {at: .varcell}
        действие: {at: .hintcell}
    doublecmd-navigation:
      kind: table
      query: Double Commander's internal commands in the Navigation category
      pages: cmds.html
      records: 'div:has(> * > a[name=catnavigation]) tr'
      columns:
        command: {at: .cmdname}
        description: {at: .cmdhintcell}
- package: installation-guide-amd64
  version: '20230508+deb12u1'
  folder: doc/installation-guide-amd64
  tasks:
    install-es-directorios:
      kind: table
      language: es
      start: es/index.html
      query: ¿Qué contiene cada directorio del árbol de directorios?
      pages: es/apcs02.html
      records: .informaltable tbody tr
      columns:
        directorio: {at: td}
        contenido: {at: td + td}
    install-it-componenti:
      kind: records
      language: it
      start: it/index.html
      query: componenti dell'installatore Debian con una breve introduzione
      pages: it/ch06s02.html
      records: dl.variablelist > dt
      columns:
        componente: {at: .}
        funzione: {description: A cosa serve, at: +}
    install-fr-parametres:
      kind: search
      language: fr
      start: fr/index.html
      query: Boot parameters that the Debian installer recognises
      pages: fr/ch05s03.html
      records: '.sect2:has(#installer-args, a[name=installer-args]) > div > dl.variablelist > dt'
      columns:
        parameter: {at: .}
        explanation: {at: +}
- package: debian-faq-zh-cn
  version: '11.1'
  folder: doc/debian/FAQ/zh-cn
  start: index.zh-cn.html
  language: zh
  tasks:
    faq-zh-package-basics:
      kind: records
      query: 列出“Debian 软件包管理系统基础”一章的所有问题
      pages: pkg-basics.zh-cn.html
      records: .section h2
      columns:
        编号: {at: [., '^([\d.]*\d)']}
        问题: {at: [., '^[\d.]+ (.*)']}
- package: developers-reference-ja
  version: '12.18'
  folder: developers-reference/ja
  language: ja
  tasks:
    devref-ja-tools:
      kind: records
      query: Debian メンテナツールの概要に載っているツールと、その分類
      pages: tools.html
      records: .body h3
      columns:
        ツール: {at: [., '^[\d.]+ (.*)']}
        分類: {description: ツールが載っている節の見出し, at: ['.. | .. | h2', '^[\d.]+ (.*)']}
