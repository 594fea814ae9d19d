//! A component with an import that no host of ours has.

wit_bindgen::generate!({ inline: "
    package test:needy;
    interface oracle { ask: func() -> u32; }
    world needy {
        import oracle;
        export consult: func() -> u32;
    }
" });

struct Needy;

impl Guest for Needy {
    fn consult() -> u32 {
        test::needy::oracle::ask()
    }
}

export!(Needy);
